package tuplewire.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tuplewire.tests.Samples.failsToLink;
import static tuplewire.tests.Samples.home;

import gen.edges.Card;
import gen.edges.Hand;
import gen.edges.Suit;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tuplewire.Message;

/** Classes that are compiled and loaded apart, as those of other jars and other processes are. */
class LoadingTest {
    @TempDir
    Path folder;

    /** Returns the source of a class of {@code versions}, which are all in the package {@code mixed.shop}. */
    private static Path source(int version, String name) {
        return Path.of("target/mixed", "" + version, "mixed/shop", name + ".java");
    }

    /** Compiles into the folder {@code name}, and returns the compiler's messages. */
    private String compile(String name, Path... sources) throws URISyntaxException {
        return Samples.compile(folder.resolve(name), sources);
    }

    private URLClassLoader classPath(String first, String second) throws IOException {
        return new URLClassLoader(
                new URL[] {folder.resolve(first).toUri().toURL(), folder.resolve(second).toUri().toURL()});
    }

    @Test
    void aClassRefusesAnotherVersionOfATypeThatItUses() throws Exception {
        assertEquals("", compile("old", source(1, "Currency"), source(1, "Order"), source(1, "Event")));
        assertEquals("", compile("currency", source(2, "Currency")));
        assertEquals("", compile("order", source(2, "Currency"), source(2, "Order")));
        try (URLClassLoader loader = classPath("old", "order")) {
            Class.forName("mixed.shop.Order", true, loader);
            Class.forName("mixed.shop.Event", true, loader);
        }
        try (URLClassLoader loader = classPath("currency", "old")) {
            String versions = first.shop.Currency.TYPE.fingerprint() + ", found " + second.shop.Currency.TYPE.fingerprint();
            failsToLink(loader, "mixed.shop.Order", "/old/) expects mixed.shop.Currency", "/currency/", versions);
        }
        try (URLClassLoader loader = classPath("order", "old")) {
            failsToLink(loader, "mixed.shop.Event", "expects mixed.shop.Order", "generate them again");
        }
    }

    @Test
    void aTypeThatAnotherPackageHoldsMustHaveTheSameFingerprint() throws Exception {
        Path order = Path.of("target/borrower/borrower/shop/Order.java");
        assertFalse(Files.exists(order.resolveSibling("Currency.java")));
        assertEquals("", compile("ours", source(1, "Currency")));
        assertEquals("", compile("ours", order));
        assertEquals("", compile("theirs", source(2, "Currency")));
        try (URLClassLoader loader = classPath("ours", "theirs")) {
            byte[] blob = first.shop.Order.builder().id(1).currency(first.shop.Currency.USD).build().pack();
            Object value = loader.loadClass("borrower.shop.Order").getMethod("unpack", byte[].class).invoke(null, blob);
            assertEquals("Order{id=1, currency=USD}", value.toString());
        }
        try (URLClassLoader loader = classPath("theirs", "ours")) {
            failsToLink(loader, "borrower.shop.Order", "expects mixed.shop.Currency", "/theirs/");
        }
    }

    @Test
    void twoVersionsLiveInTwoPackages() {
        byte[] blob = first.shop.Order.builder().id(1).currency(first.shop.Currency.USD).build().pack();
        byte[] later = second.shop.Order.builder().id(1).currency(second.shop.Currency.GBP).build().pack();
        assertEquals(first.shop.Currency.USD, first.shop.Order.unpack(blob).currency());
        assertEquals(second.shop.Currency.GBP, second.shop.Order.unpack(later).currency());
    }

    @Test
    void codeForAnotherRuntimeSaysToGenerateItAgain() throws Exception {
        String code = Files.readString(source(1, "Currency"));
        Path file = Files.writeString(folder.resolve("Currency.java"), code.replace("VERSION_4", "VERSION_3"));
        String messages = compile("other", file);
        assertTrue(messages.contains("error") && messages.contains("generate the class again"), messages);

        // This is the class that the other runtime would have compiled.
        assertEquals("", compile("other", Files.writeString(file, code.replace("Generated.VERSION_4", "3"))));
        try (URLClassLoader loader = classPath("other", "other")) {
            failsToLink(loader, "mixed.shop.Currency", "generate it again");
        }
    }

    @Test
    void aHashCodeDoesNotDependOnTheIdentityOfAnEnum() throws Exception {
        List<Suit> both = List.of(Suit.HEARTS, Suit.SPADES);
        Hand hand = Hand.builder()
                .all(Arrays.asList(Suit.HEARTS, null))
                .pair(both)
                .named(Map.of("a", both))
                .cards(List.of(Card.ofPlain(Suit.HEARTS), Card.ofSeveral(both), Card.ofJoker()))
                .build();
        try (URLClassLoader other = new URLClassLoader(
                new URL[] {home(Hand.class), home(Message.class)}, ClassLoader.getPlatformClassLoader())) {
            Object copy = other.loadClass(Hand.class.getName()).getMethod("unpack", byte[].class).invoke(null, hand.pack());
            assertNotEquals(Hand.class, copy.getClass());
            assertEquals(hand.hashCode(), copy.hashCode());
        }
        assertNotEquals(hand.hashCode(), hand.toBuilder().one(Suit.HEARTS).build().hashCode());
    }
}
