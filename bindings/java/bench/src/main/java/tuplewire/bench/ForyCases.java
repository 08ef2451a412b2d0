package tuplewire.bench;

import java.util.List;
import org.apache.fory.Fory;
import org.apache.fory.config.Language;
import org.apache.fory.logging.LoggerFactory;

/** The model's own objects in Fory's Java-only format, with registered classes and no tracking of references. */
final class ForyCases {
    private ForyCases() {}

    private abstract static class Of<R> implements Case<R, R> {
        private final Class<R> type;
        private final Fory fory;

        Of(Class<R> type) {
            this.type = type;
            LoggerFactory.disableLogging();
            fory = Fory.builder().withLanguage(Language.JAVA).withRefTracking(false).withCodegen(true).build();
            List.of(Model.Address.class, Model.Log.class, Model.Customer.class, Model.Line.class, Model.Order.class)
                    .forEach(fory::register);
        }

        @Override
        public R convert(R row) {
            return row;
        }

        @Override
        public byte[] pack(R message) {
            return fory.serializeJavaObject(message);
        }

        @Override
        public R unpack(byte[] bytes) {
            return fory.deserializeJavaObject(bytes, type);
        }
    }

    static final class OfLog extends Of<Model.Log> {
        OfLog() {
            super(Model.Log.class);
        }

        @Override
        public long readTwo(byte[] bytes) {
            Model.Log log = unpack(bytes);
            return Case.digest(log.status, log.user);
        }
    }

    static final class OfOrder extends Of<Model.Order> {
        OfOrder() {
            super(Model.Order.class);
        }

        @Override
        public long readTwo(byte[] bytes) {
            Model.Order order = unpack(bytes);
            return Case.digest(order.id, order.source);
        }
    }
}
