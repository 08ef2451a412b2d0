package tuplewire.bench;

import gen.bench.Address;
import gen.bench.Log;
import gen.common.Customer;
import gen.market.Line;
import gen.market.Order;
import gen.market.Side;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Generated classes. They make an {@code Instant}, a {@code UUID} and {@code BigDecimal}s where the peers keep longs. */
final class TuplewireCases {
    private TuplewireCases() {}

    static final class OfLog implements Case<Model.Log, Log> {
        @Override
        public Log convert(Model.Log row) {
            Address address = Address.builder()
                    .a((short) (row.address.a & 0xFF))
                    .b((short) (row.address.b & 0xFF))
                    .c((short) (row.address.c & 0xFF))
                    .d((short) (row.address.d & 0xFF))
                    .build();
            return Log.builder()
                    .address(address)
                    .identity(row.identity)
                    .user(row.user)
                    .date(row.date)
                    .request(row.request)
                    .status(row.status)
                    .size(row.size)
                    .build();
        }

        @Override
        public byte[] pack(Log message) {
            return message.pack();
        }

        @Override
        public Log unpack(byte[] bytes) {
            return Log.unpack(bytes);
        }

        @Override
        public long readTwo(byte[] bytes) {
            Log.View log = Log.view(bytes);
            return Case.digest(log.status(), log.user());
        }
    }

    static final class OfOrder implements Case<Model.Order, Order> {
        @Override
        public Order convert(Model.Order row) {
            Customer customer = Customer.builder()
                    .id(new UUID(row.customer.high, row.customer.low))
                    .name(row.customer.name)
                    .region(row.customer.region)
                    .email(row.customer.email)
                    .build();
            List<Line> lines = new ArrayList<>(row.lines.size());
            row.lines.forEach(line -> lines.add(line(line)));
            return Order.builder()
                    .id(row.id)
                    .placed(Instant.EPOCH.plus(row.placed, ChronoUnit.MICROS))
                    .side(row.sell ? Side.SELL : Side.BUY)
                    .limit(row.limit == null ? null : BigDecimal.valueOf(row.limit, 4))
                    .customer(customer)
                    .lines(lines)
                    .tags(row.tags)
                    .source(row.source)
                    .revision(row.revision)
                    .build();
        }

        private static Line line(Model.Line line) {
            return Line.builder().sku(line.sku).qty(line.qty).price(BigDecimal.valueOf(line.price, 4)).build();
        }

        @Override
        public byte[] pack(Order message) {
            return message.pack();
        }

        @Override
        public Order unpack(byte[] bytes) {
            return Order.unpack(bytes);
        }

        @Override
        public long readTwo(byte[] bytes) {
            Order.View order = Order.view(bytes);
            return Case.digest(order.id(), order.source());
        }
    }
}
