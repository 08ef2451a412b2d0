/**
 * Kafka's serializers for generated classes. A null value is a tombstone, in both directions.
 *
 * <p>Each class takes its type in code, or from these properties of the client:
 *
 * <ul>
 *   <li>{@code tuplewire.value.type}, {@code tuplewire.key.type}: the generated class, or its name
 *   <li>{@code tuplewire.checksum}: whether to add a checksum, and to require one
 *   <li>{@code tuplewire.max.body}, {@code tuplewire.max.depth}: the limits
 *   <li>{@code tuplewire.announce}: whether a serializer announces a schema before its first row
 * </ul>
 *
 * <p>A refusal is Kafka's {@code SerializationException}, whose cause is the {@link
 * tuplewire.TuplewireException}.
 */
package tuplewire.kafka;
