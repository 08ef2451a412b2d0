package tuplewire.clients;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import tuplewire.Message;
import tuplewire.kafka.TuplewireDeserializer;
import tuplewire.kafka.TuplewireSerializer;

/**
 * The programs that {@code cli/tests/java/upgrade.rs} upgrades. The arguments are the servers, a
 * topic and a version, and then {@code produce} with a range of ids or {@code consume} with a group.
 */
public final class Shop {
    private Shop() {}

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        Map<String, Object> properties = new HashMap<>(Map.of("bootstrap.servers", arguments[0]));
        boolean isFirst = arguments[2].equals("1");
        if (arguments[3].equals("produce")) {
            produce(properties, arguments[1], isFirst, Long.parseLong(arguments[4]), Long.parseLong(arguments[5]));
        } else {
            properties.put("tuplewire.value.type", isFirst ? first.shop.Order.class : second.shop.Order.class);
            properties.put("group.id", arguments[4]);
            consume(properties, arguments[1]);
        }
    }

    /** Sends each order with a time in the past, and prints where it was stored. */
    private static void produce(Map<String, Object> properties, String topic, boolean isFirst, long from, long to)
            throws ExecutionException, InterruptedException {
        properties.put("key.serializer", StringSerializer.class);
        properties.put("value.serializer", TuplewireSerializer.class);
        properties.put("tuplewire.announce", "true");
        try (Producer<String, Message> producer = new KafkaProducer<>(properties)) {
            for (long id = from; id < to; id++) {
                Message order = isFirst
                        ? first.shop.Order.builder().id(id).currency(first.shop.Currency.USD).build()
                        : second.shop.Order.builder().id(id).currency(second.shop.Currency.USD).note("new").build();
                long time = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
                int partition = producer.send(new ProducerRecord<>(topic, null, time, "key" + id, order)).get().partition();
                System.out.println(partition + " " + time + " key" + id);
            }
        }
    }

    /** Prints what the group has not read yet, and commits it. */
    private static void consume(Map<String, Object> properties, String topic) {
        properties.put("key.deserializer", StringDeserializer.class);
        properties.put("value.deserializer", TuplewireDeserializer.class);
        properties.put("auto.offset.reset", "earliest");
        try (Consumer<String, Message> consumer = new KafkaConsumer<>(properties)) {
            consumer.subscribe(List.of(topic));
            do {
                for (ConsumerRecord<String, Message> record : consumer.poll(Duration.ofMillis(200))) {
                    System.out.println(record.partition() + " " + record.timestamp() + " " + record.key() + "\t" + record.value());
                }
            } while (!isAtEnd(consumer));
            consumer.commitSync();
        }
    }

    private static boolean isAtEnd(Consumer<?, ?> consumer) {
        Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
        return !ends.isEmpty() && ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
    }
}
