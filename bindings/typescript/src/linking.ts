// The checks that generated code makes as it is loaded.

import { DEFINITION, type Fixed, type Variable } from "./definition.js";
import type { Type } from "./type.js";

/** Raise this, and the generator's copy of it, when a change would break generated code. */
const VERSION = 2;

export function generatedFor(version: number): void {
  if (version !== VERSION) {
    throw new Error(
      `this module was generated for version ${version} of tuplewire's runtime, but version ` +
        `${VERSION} is installed; generate it again with the matching \`tuplewire gen typescript\``,
    );
  }
}

function imported(type: Type<unknown, never, unknown>, name: string, fingerprint: string): unknown {
  if (type.fingerprint !== fingerprint) {
    throw new Error(
      `this module was generated for ${name}@${fingerprint}, but imports ` +
        `${type.name}@${type.fingerprint}; generate it again from the same schema`,
    );
  }
  if (!(DEFINITION in type)) {
    throw new Error(`the module of ${name} uses another copy of the package tuplewire`);
  }
  return type[DEFINITION];
}

/** Returns the functions of a variable-size type that another module holds. */
export function importedVariable<T, Init, View>(
  type: Type<T, Init, View>,
  name: string,
  fingerprint: string,
): Variable<T, Init, View> {
  return imported(type, name, fingerprint) as Variable<T, Init, View>;
}

/** Returns the functions of a fixed-size type that another module holds. */
export function importedFixed<T, Init, View>(
  type: Type<T, Init, View>,
  name: string,
  fingerprint: string,
): Required<Fixed<T, Init, View>> {
  return imported(type, name, fingerprint) as Required<Fixed<T, Init, View>>;
}
