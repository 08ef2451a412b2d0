package tuplewire.internal.v1;

import java.security.CodeSource;

/**
 * What a generated class checks as it is initialised.
 *
 * <p>A failure is an {@link Error}, since the JVM would hide an exception's message in another.
 */
final class Linking {
    private Linking() {}

    /** Returns the mark of a class, having checked that this runtime supports its code. */
    static Generated checkVersion(Class<?> type) {
        Generated mark = type.getAnnotation(Generated.class);
        if (mark == null || mark.version() != Generated.VERSION_4) {
            throw new IncompatibleClassChangeError(describe(type)
                    + " was generated for another version of the tuplewire runtime;"
                    + " generate it again with `tuplewire gen java`");
        }
        return mark;
    }

    /** Checks that the class {@code used} has the type that {@code user} was generated with. */
    static void checkUse(Class<?> user, Class<?> used, long expected) {
        long found = checkVersion(used).fingerprint();
        if (found != expected) {
            throw new IncompatibleClassChangeError(describe(user) + " expects " + describe(used)
                    + " to have the fingerprint " + Frame.hex(expected) + ", found " + Frame.hex(found)
                    + "; generate them again together, or give each version its own `--package`");
        }
    }

    /** Returns the constant {@code TYPE} of a generated class. */
    static BoundType<?, ?> typeOf(Class<?> generated) {
        checkVersion(generated);
        try {
            return (BoundType<?, ?>) generated.getField("TYPE").get(null);
        } catch (ReflectiveOperationException error) {
            throw new IncompatibleClassChangeError(describe(generated) + " has no constant `TYPE` that the runtime may read: " + error);
        }
    }

    /** Names the jar or folder too, since a class path may hold a class twice. */
    private static String describe(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return type.getName() + (source == null ? "" : " (from " + source.getLocation() + ")");
    }
}
