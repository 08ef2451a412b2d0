/**
 * What generated code calls. It is not for other programs.
 *
 * <p>Users check generated code in, so whatever it calls here stays for good. A generator that
 * needs something different gets a package {@code v2} beside this one.
 *
 * <p>A value is always the range from {@code from} to {@code to} of an array. {@code check} accepts
 * any range that lies in a blob's body, and the methods that read take only one that it accepted.
 */
package tuplewire.internal.v1;
