/**
 * What the classes from {@code tuplewire gen java} have in common.
 *
 * <p>Each generated class is a {@link tuplewire.Message} with a constant {@code TYPE}, which is its
 * {@link tuplewire.MessageType}. Every refusal is a {@link tuplewire.TuplewireException}.
 */
package tuplewire;
