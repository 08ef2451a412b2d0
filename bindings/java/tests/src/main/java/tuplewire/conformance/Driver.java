package tuplewire.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tuplewire.Limits;
import tuplewire.MessageType;
import tuplewire.MismatchException;
import tuplewire.TuplewireException;

/** Answers the conformance runner. Its arguments are the {@code tuplewire} program and an empty folder. */
public final class Driver {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Generator generator;
    private final Map<String, Values> schemas = new HashMap<>();
    private int blobs;

    private Driver(Generator generator) {
        this.generator = generator;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException, ReflectiveOperationException {
        Driver driver = new Driver(new Generator(arguments[0], Path.of(arguments[1])));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            ObjectNode answer = JSON.createObjectNode().put("verdict", "ok");
            try {
                driver.answer(JSON.readTree(line), answer);
            } catch (TuplewireException refusal) {
                String verdict = refusal instanceof MismatchException ? "mismatch" : "refused";
                answer.removeAll().put("verdict", verdict).put("message", refusal.getMessage());
            }
            System.out.write((answer + "\n").getBytes(StandardCharsets.UTF_8));
            System.out.flush();
        }
    }

    private void answer(JsonNode request, ObjectNode answer)
            throws IOException, InterruptedException, ReflectiveOperationException {
        String op = request.get("op").asText();
        if (op.equals("load")) {
            load(request.get("schemas"));
            return;
        } else if (op.equals("check")) {
            answer.put("verdict", generator.accepts(request.get("file").asText()) ? "ok" : "refused");
            return;
        }
        Values values = schemas.get(request.get("schema").asText());
        JsonNode root = JSON.createArrayNode().add("named").add(request.get("type"));
        MessageType<Object, Object> type = values.type(root);
        if (op.equals("identify")) {
            answer.put("fingerprint", type.fingerprint()).put("canonical", type.canonical());
            return;
        }
        JsonNode limits = request.get("limits");
        type = type.withLimits(Limits.DEFAULT
                .maxBody(limits.get("body").asLong())
                .maxDepth(limits.get("depth").asInt())
                .requireChecksum(limits.get("checksum").asBoolean() || request.path("checksum").asBoolean()));
        if (op.equals("pack")) {
            List<Object> rows = new ArrayList<>();
            for (JsonNode value : request.get("values")) {
                rows.add(values.build(root, value));
            }
            byte[] blob = request.get("batch").asBoolean() ? type.packBatch(rows) : type.pack(rows.get(0));
            answer.put("blob", Values.hex(blob));
            return;
        }
        List<Object> rows = read(type, op.equals("view"), request.get("many").asBoolean(), request.get("blob").asText());
        ArrayNode spelt = answer.putArray("values");
        for (Object row : rows) {
            spelt.add(values.spell(root, row));
        }
        if (op.equals("unpack")) {
            ArrayNode again = answer.putArray("blobs");
            for (Object row : rows) {
                again.add(Values.hex(type.pack(row)));
            }
        }
    }

    private void load(JsonNode all) throws IOException, InterruptedException, ReflectiveOperationException {
        for (JsonNode schema : all) {
            generator.generate(schema.get("schema").asText(), schema.get("file").asText());
        }
        generator.compile();
        for (JsonNode schema : all) {
            String name = schema.get("schema").asText();
            schemas.put(name, new Values(schema.get("types"), generator.classes(name)));
        }
    }

    /** Blobs take turns as an array, as the middle of a larger array, and in a direct buffer. */
    private List<Object> read(MessageType<Object, Object> type, boolean inPlace, boolean many, String hex) {
        byte[] blob = Values.bytes(hex);
        int turn = blobs++ % 3;
        if (turn == 0) {
            return many
                    ? inPlace ? type.views(blob) : type.unpackBatch(blob)
                    : List.of(inPlace ? type.view(blob) : type.unpack(blob));
        }
        int room = blob.length + 16;
        ByteBuffer buffer = turn == 1 ? ByteBuffer.allocate(room) : ByteBuffer.allocateDirect(room);
        buffer = buffer.putInt(-1).slice().putInt(-1).put(blob).putLong(-1).position(4).limit(4 + blob.length);
        return many
                ? inPlace ? type.views(buffer) : type.unpackBatch(buffer)
                : List.of(inPlace ? type.view(buffer) : type.unpack(buffer));
    }
}
