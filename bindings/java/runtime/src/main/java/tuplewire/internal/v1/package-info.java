/**
 * What generated code calls. It is not for other programs.
 *
 * <p>Users check generated code in. So a change that such code would not survive must replace the
 * version in {@link tuplewire.internal.v1.Generated}, which tells them to generate it again.
 *
 * <p>A value is always the range from {@code from} to {@code to} of an array. {@code check} accepts
 * any range that lies in a blob's body, and the methods that read take only one that it accepted.
 */
package tuplewire.internal.v1;
