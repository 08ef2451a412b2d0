package tuplewire.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tuplewire.tests.Samples.refused;

import gen.large.Loaded;
import gen.large.Plain;
import gen.large.Story;
import gen.large.Varied;
import gen.large.Wide;
import gen.names.Aux_;
import gen.names.Builder_;
import gen.names.Keywords;
import gen.names.Kind_;
import gen.names.Locals;
import gen.names.View_;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Names and sizes that are awkward in Java. That their classes compile is most of the test. */
class NamesTest {
    @Test
    void reservedNamesGetAnUnderscore() throws NoSuchMethodException {
        for (String name : List.of("class_", "null_", "u5f", "_1st", "hashCode_", "pack_", "builder_", "view", "type")) {
            assertNotNull(Keywords.class.getMethod(name));
        }
        for (String name : List.of("_id", "id", "plus1", "minus1", "ePlain", "eUpper", "java")) {
            assertNotNull(Locals.View.class.getMethod(name));
        }
        assertEquals(gen.names.SuppressWarnings.TYPE_, gen.names.SuppressWarnings.values()[0]);
        assertEquals(Kind_.Kind.KIND, Kind_.unpack(Kind_.ofKind(Kind_.ofNone()).pack()).kind());
        assertEquals(List.of(View_.TYPE.name(), Builder_.TYPE.name()), List.of("names.View", "names.Builder"));
        Aux_ aux = Aux_.builder().new_(gen.names.class_.int_.n_1.Con_.builder().build()).build();
        assertEquals(aux, Aux_.unpack(aux.pack()));
    }

    @Test
    void namesStayText() {
        String name = "\"*/ \\\"q\\\" \\\\u000a é\"";
        assertTrue(Keywords.TYPE.canonical().endsWith(name + ":string}\n"), Keywords.TYPE.canonical());
        refused("names.Keywords." + name, "null", () -> Keywords.builder().qU000aUe9(null));
    }

    @Test
    void deprecationIsPassedOn() throws NoSuchMethodException {
        assertNotNull(gen.names.Override.class.getMethod("old").getAnnotation(Deprecated.class));
        assertNull(gen.names.Override.class.getMethod("deprecated").getAnnotation(Deprecated.class));
    }

    @Test
    void theLargestTypesWork() {
        Wide wide = Wide.builder().f1000("last").build();
        assertEquals(wide, Wide.unpack(wide.pack()));
        assertEquals("é", Wide.view(wide.pack()).f999());
        refused("large.Varied.f833[0][0]", "null", () -> Varied.builder().f833(List.of(Arrays.asList((Short) null))));
        assertEquals(Plain.values()[2499], Plain.unpack(Plain.values()[2499].pack()));
        assertEquals(List.of(), Plain.unpackBatch(Plain.TYPE.packSchema()));
        assertEquals(Loaded.Kind.V1, Loaded.view(Loaded.ofV1(List.of((short) 1)).pack()).kind());
        assertEquals("🦀".repeat(30_000), Story.builder().build().text());
    }
}
