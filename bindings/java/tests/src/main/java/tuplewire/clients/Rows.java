package tuplewire.clients;

import gen.common.Customer;
import gen.market.Line;
import gen.market.Order;
import gen.market.Side;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import streambase.Trade;
import streambase.trade.Fills;
import tuplewire.Bytes;
import tuplewire.Message;

/** The rows that {@code cli/tests/java} also spells in JSON and in Python. */
final class Rows {
    private Rows() {}

    static List<? extends Message> of(String type) {
        return type.equals("Trade") ? trades() : orders();
    }

    private static List<Order> orders() {
        Order first = Order.builder()
                .id(-1)
                .placed(Instant.parse("1969-12-31T23:59:59.999999Z"))
                .side(Side.SELL)
                .limit(new BigDecimal("-0.5"))
                .customer(Customer.builder()
                        .id(UUID.fromString("00112233-4455-6677-8899-aabbccddeeff"))
                        .name("Zoë 🦀")
                        .region("")
                        .build())
                .lines(List.of(Line.builder().sku("tea").qty(4294967295L).price(BigDecimal.TEN).build()))
                .tags(Map.of("🙂", "b", "～", "a"))
                .source("java")
                .revision(65535)
                .build();
        return List.of(first, first.toBuilder().id(2).limit(null).lines(List.of()).tags(Map.of()).build());
    }

    private static List<Trade> trades() {
        Fills fill = Fills.builder().at(Instant.parse("2026-01-02T03:04:05.678Z")).size(-3L).build();
        Trade trade = Trade.builder()
                .symbol("ACME")
                .lastPrice(12.25)
                .note(Bytes.of(new byte[] {0, -1}))
                .fills(Arrays.asList(fill, null))
                .build();
        return List.of(trade, Trade.builder().build());
    }
}
