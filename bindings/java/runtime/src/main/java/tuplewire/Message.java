package tuplewire;

/** An immutable value of a tuple or enum. Only generated classes implement this. */
public interface Message {
    /** Returns the constant {@code TYPE} of this value's class. */
    MessageType<?, ?> messageType();

    /**
     * Returns this value as a blob, within the default limits.
     *
     * @throws TuplewireException if a part of the value does not fit its type, or a limit is passed
     */
    byte[] pack();
}
