package tuplewire.bench;

import java.io.IOException;
import peers.proto.Address;
import peers.proto.Customer;
import peers.proto.Line;
import peers.proto.Log;
import peers.proto.Order;
import peers.proto.Side;

/** Generated messages. Each remembers its size, so packing it again skips one of the two passes. */
final class ProtobufCases {
    private ProtobufCases() {}

    static final class OfLog implements Case<Model.Log, Log> {
        @Override
        public Log convert(Model.Log row) {
            return Log.newBuilder()
                    .setAddress(Address.newBuilder()
                            .setA(row.address.a & 0xFF)
                            .setB(row.address.b & 0xFF)
                            .setC(row.address.c & 0xFF)
                            .setD(row.address.d & 0xFF))
                    .setIdentity(row.identity)
                    .setUser(row.user)
                    .setDate(row.date)
                    .setRequest(row.request)
                    .setStatus(row.status)
                    .setSize(row.size)
                    .build();
        }

        @Override
        public byte[] pack(Log message) {
            return message.toByteArray();
        }

        @Override
        public Log unpack(byte[] bytes) throws IOException {
            return Log.parseFrom(bytes);
        }

        @Override
        public long readTwo(byte[] bytes) throws IOException {
            Log log = unpack(bytes);
            return Case.digest(log.getStatus(), log.getUser());
        }
    }

    static final class OfOrder implements Case<Model.Order, Order> {
        @Override
        public Order convert(Model.Order row) {
            Customer.Builder customer = Customer.newBuilder()
                    .setHigh(row.customer.high)
                    .setLow(row.customer.low)
                    .setName(row.customer.name)
                    .setRegion(row.customer.region);
            if (row.customer.email != null) {
                customer.setEmail(row.customer.email);
            }
            Order.Builder order = Order.newBuilder()
                    .setId(row.id)
                    .setPlaced(row.placed)
                    .setSide(row.sell ? Side.SELL : Side.BUY)
                    .setCustomer(customer)
                    .putAllTags(row.tags)
                    .setSource(row.source)
                    .setRevision(row.revision);
            if (row.limit != null) {
                order.setLimit(row.limit);
            }
            row.lines.forEach(line -> order.addLines(Line.newBuilder().setSku(line.sku).setQty(line.qty).setPrice(line.price)));
            return order.build();
        }

        @Override
        public byte[] pack(Order message) {
            return message.toByteArray();
        }

        @Override
        public Order unpack(byte[] bytes) throws IOException {
            return Order.parseFrom(bytes);
        }

        @Override
        public long readTwo(byte[] bytes) throws IOException {
            Order order = unpack(bytes);
            return Case.digest(order.getId(), order.getSource());
        }
    }
}
