package tuplewire.internal.v1;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks each generated class with what it was generated for.
 *
 * <p>Unlike a field, an annotation can be read without initialising its class. So classes that use
 * each other can check each other on any threads, and never deadlock.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Generated {
    /**
     * The version of generated code that this runtime supports. Source of another version names
     * another constant, and does not compile. A compiled class has the number, and does not load.
     */
    int VERSION_4 = 4;

    /** Returns the version of the generated code. */
    int version();

    /** Returns the fingerprint of the type. */
    long fingerprint();
}
