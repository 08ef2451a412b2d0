package tuplewire.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The workloads as plain objects, with the distributions of {@code benches/peers/workloads}. */
public final class Model {
    private static final String LETTERS = "abcdefghijklmnopqrstuvwxyz012_/ ";
    private static final String[] WIDE = {"é", "ü", "ł", "ж", "λ", "東", "京", "🦀"};
    private static final String[] REGIONS = {"emea", "apac", "latam", "us-east", "us-west"};
    private static final int[] STATUSES = {200, 200, 200, 204, 301, 304, 404, 500};

    public static final class Address {
        public byte a;
        public byte b;
        public byte c;
        public byte d;
    }

    public static final class Log {
        public Address address;
        public String identity;
        public String user;
        public String date;
        public String request;
        public int status;
        public long size;
    }

    public static final class Customer {
        public long high;
        public long low;
        public String name;
        public String region;
        public String email;
    }

    public static final class Line {
        public String sku;
        public int qty;
        public long price;
    }

    public static final class Order {
        public long id;
        public long placed;
        public boolean sell;
        public Long limit;
        public Customer customer;
        public List<Line> lines;
        public Map<String, String> tags;
        public String source;
        public int revision;
    }

    private final Random random = new Random(1);

    Model() {}

    Log log() {
        Log log = new Log();
        log.address = new Address();
        log.address.a = (byte) random.nextInt();
        log.address.b = (byte) random.nextInt();
        log.address.c = (byte) random.nextInt();
        log.address.d = (byte) random.nextInt();
        log.identity = text(1, 40, false);
        log.user = text(1, 40, false);
        log.date = text(1, 40, false);
        log.request = text(1, 40, false);
        log.status = STATUSES[random.nextInt(STATUSES.length)];
        log.size = within(0, 100_000_000);
        return log;
    }

    Order order() {
        boolean foreign = random.nextInt(10) == 0;
        Order order = new Order();
        order.id = random.nextLong() >>> 24;
        order.placed = 1_770_000_000_000_000L + (random.nextLong() >>> 20);
        order.sell = random.nextBoolean();
        order.limit = random.nextBoolean() ? Long.valueOf(price()) : null;
        order.customer = new Customer();
        order.customer.high = random.nextLong();
        order.customer.low = random.nextLong();
        order.customer.name = text(5, 24, foreign);
        order.customer.region = REGIONS[random.nextInt(REGIONS.length)];
        order.customer.email = random.nextBoolean() ? text(12, 32, false) : null;
        order.lines = new ArrayList<>();
        for (int left = within(1, 10); left > 0; left--) {
            Line line = new Line();
            line.sku = text(6, 14, false);
            line.qty = within(1, 500);
            line.price = price();
            order.lines.add(line);
        }
        order.tags = new HashMap<>();
        for (int left = within(0, 5); left > 0; left--) {
            order.tags.put(text(3, 10, false), text(2, 16, foreign));
        }
        order.source = "gateway-" + within(1, 16);
        order.revision = within(1, 9);
        return order;
    }

    private long price() {
        return within(1, 100_000_000);
    }

    private int within(int least, int most) {
        return least + random.nextInt(most - least + 1);
    }

    private String text(int least, int most, boolean foreign) {
        StringBuilder text = new StringBuilder();
        for (int left = within(least, most); left > 0; left--) {
            if (foreign && (text.length() == 0 || random.nextBoolean())) {
                text.append(WIDE[random.nextInt(WIDE.length)]);
            } else {
                text.append(LETTERS.charAt(random.nextInt(LETTERS.length())));
            }
        }
        return text.toString();
    }
}
