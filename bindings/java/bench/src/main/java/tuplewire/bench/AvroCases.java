package tuplewire.bench;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import peers.avro.Address;
import peers.avro.Customer;
import peers.avro.Line;
import peers.avro.Log;
import peers.avro.Order;
import peers.avro.Side;

/** Generated records with their own encoders, the fast reader, and coders that are used again. */
final class AvroCases {
    private AvroCases() {}

    private abstract static class Of<R, M> implements Case<R, M> {
        private final SpecificDatumWriter<M> writer;
        private final SpecificDatumReader<M> reader;
        private final ByteArrayOutputStream output = new ByteArrayOutputStream();
        private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(output, null);
        private BinaryDecoder decoder;

        Of(Schema schema) {
            SpecificData data = new SpecificData();
            data.setCustomCoders(true);
            data.setFastReaderEnabled(true);
            writer = new SpecificDatumWriter<>(schema, data);
            reader = new SpecificDatumReader<>(schema, schema, data);
        }

        @Override
        public byte[] pack(M message) throws IOException {
            output.reset();
            writer.write(message, encoder);
            encoder.flush();
            return output.toByteArray();
        }

        @Override
        public M unpack(byte[] bytes) throws IOException {
            decoder = DecoderFactory.get().binaryDecoder(bytes, decoder);
            return reader.read(null, decoder);
        }
    }

    static final class OfLog extends Of<Model.Log, Log> {
        OfLog() {
            super(Log.getClassSchema());
        }

        @Override
        public Log convert(Model.Log row) {
            Model.Address it = row.address;
            Address address = new Address((int) it.a, (int) it.b, (int) it.c, (int) it.d);
            return new Log(address, row.identity, row.user, row.date, row.request, row.status, row.size);
        }

        @Override
        public long readTwo(byte[] bytes) throws IOException {
            Log log = unpack(bytes);
            return Case.digest(log.getStatus(), log.getUser());
        }
    }

    static final class OfOrder extends Of<Model.Order, Order> {
        OfOrder() {
            super(Order.getClassSchema());
        }

        @Override
        public Order convert(Model.Order row) {
            Model.Customer it = row.customer;
            List<Line> lines = new ArrayList<>(row.lines.size());
            row.lines.forEach(line -> lines.add(new Line(line.sku, line.qty, line.price)));
            return new Order(
                    row.id,
                    row.placed,
                    row.sell ? Side.SELL : Side.BUY,
                    row.limit,
                    new Customer(it.high, it.low, it.name, it.region, it.email),
                    lines,
                    row.tags,
                    row.source,
                    row.revision);
        }

        @Override
        public long readTwo(byte[] bytes) throws IOException {
            Order order = unpack(bytes);
            return Case.digest(order.getId(), order.getSource());
        }
    }
}
