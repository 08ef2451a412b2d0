package tuplewire.migrate;

import java.util.ArrayList;
import java.util.List;
import tuplewire.internal.v1.Fault;
import tuplewire.internal.v1.Layout;
import tuplewire.internal.v1.Out;
import tuplewire.internal.v1.Tables;
import tuplewire.migrate.schema.Member;
import tuplewire.migrate.schema.Type;
import tuplewire.migrate.schema.Validator;

/** The step between two tuples. Fields that stay next to each other are copied in one piece. */
final class TupleStep implements Step {
    /** Where one field of the reader gets its value. */
    static final class Origin {
        /** The encoded value, if the sender lacks the field. */
        private final byte[] constant;

        /** The sender's fields, each with its step. If there are several, at most one may be not null. */
        private final List<Member> fields;

        private final List<Step> steps;

        Origin(byte[] constant) {
            this.constant = constant;
            fields = List.of();
            steps = List.of();
        }

        Origin(List<Member> fields, List<Step> steps) {
            constant = null;
            this.fields = List.copyOf(fields);
            this.steps = List.copyOf(steps);
        }

        /** Returns the sender's field if it is copied as it is, and otherwise null. */
        Member copied() {
            return steps.size() == 1 && steps.get(0) == COPY ? fields.get(0) : null;
        }

        boolean hasNoBytes() {
            return constant != null && constant.length == 0;
        }
    }

    /** Makes one field of the result, or copies several that lie side by side in both tuples. */
    private static final class Part {
        /** It is null if this part is a copy. */
        final Origin origin;

        /** The range of the sender's fixed-size bytes that is copied. It may be empty. */
        int fixedFrom;

        int fixedTo;

        /** The range of the sender's variable-size fields that is copied after it. It may be empty too. */
        int variableFrom;

        int variableTo;

        /** Whether the result's table has an entry for the end of this part. */
        boolean hasEntry;

        Part(Origin origin) {
            this.origin = origin;
        }
    }

    private final Type sent;

    // These are kept here, since each look into a type would cost a load in the loop over elements.
    private final int fixedLength;
    private final int sentEntries;
    private final int readEntries;

    private final List<Member> readFields;
    private Part[] parts;
    private Member[] dropped;
    private boolean isRearrangement;

    /** Null unless the table is all that changes. */
    private NewTable newTable;

    TupleStep(Type sent, Type read) {
        this.sent = sent;
        fixedLength = sent.fixedLength();
        sentEntries = sent.variableCount() - 1;
        readEntries = read.variableCount() - 1;
        readFields = read.members();
    }

    /** Completes the step, with the origin of each field of the reader and the fields that nothing takes. */
    void define(List<Origin> origins, List<Member> unread) {
        List<Part> made = new ArrayList<>();
        for (boolean isFixed : new boolean[] {true, false}) {
            for (int index = 0; index < origins.size(); index++) {
                Member field = readFields.get(index);
                if (isFixed(field) == isFixed) {
                    append(made, origins.get(index)).hasEntry = !isFixed && field.place() < readEntries;
                }
            }
        }
        if (origins.isEmpty()) {
            // A tuple with no fields is one zero.
            made.add(new Part(new Origin(new byte[1])));
        }
        parts = made.toArray(new Part[0]);
        dropped = unread.toArray(new Member[0]);
        isRearrangement = sent.size() == fixedLength && fixedLength > 0 && readEntries < 0 && unread.isEmpty()
                && made.stream().allMatch(part -> part.origin == null || part.origin.constant != null);
        newTable = NewTable.of(sent, readFields, origins);
    }

    /** Adds a part for the next field, or lets the last part copy it too. Returns that part. */
    private Part append(List<Part> made, Origin origin) {
        Member copied = origin.copied();
        Part part = made.isEmpty() ? null : made.get(made.size() - 1);
        if (copied == null) {
            part = new Part(origin);
            made.add(part);
            return part;
        } else if (part == null || part.origin != null || !follows(part, copied)) {
            part = new Part(null);
            part.fixedFrom = isFixed(copied) ? copied.place() : fixedLength;
            part.fixedTo = part.fixedFrom;
            part.variableFrom = isFixed(copied) ? 0 : copied.place();
            part.variableTo = part.variableFrom;
            made.add(part);
        }
        if (isFixed(copied)) {
            part.fixedTo += copied.type().size();
        } else {
            part.variableTo++;
        }
        return part;
    }

    private boolean follows(Part copy, Member field) {
        return isFixed(field) ? field.place() == copy.fixedTo : field.place() == copy.variableTo && copy.fixedTo == fixedLength;
    }

    static boolean isFixed(Member field) {
        return field.type().size() != 0;
    }

    @Override
    public void splice(byte[] bytes, int from, int to, int depth, Out out) {
        int inside = Layout.deeper(depth, from);
        int table = sentEntries < 0 ? to : Tables.checkStart(from, to, fixedLength, sentEntries);
        if (newTable != null && newTable.isNarrow(table - from)) {
            newTable.append(bytes, from, table, out);
            return;
        } else if (fixedLength == 0 && sentEntries < 0) {
            // No part would look at the one byte of a tuple with no fields.
            Validator.check(sent, bytes, from, to, depth);
        }
        spliceParts(bytes, from, to, table, inside, out);
    }

    private void spliceParts(byte[] bytes, int from, int to, int table, int inside, Out out) {
        for (Member field : dropped) {
            Validator.field(sent, field, bytes, from, to, inside);
        }
        int start = out.position();
        for (Part part : parts) {
            if (part.origin == null) {
                copy(part, bytes, from, to, table, out);
            } else if (part.origin.constant == null) {
                convert(part.origin, bytes, from, to, inside, out);
            } else if (part.origin.constant.length > 0) {
                out.put(part.origin.constant, 0, part.origin.constant.length);
            }
            if (part.hasEntry) {
                out.mark();
            }
        }
        if (readEntries > 0) {
            out.table(start, readEntries);
        }
    }

    NewTable newTable() {
        return newTable;
    }

    /** Tells whether both tuples have a fixed size, and nothing needs to be checked or converted. */
    boolean isRearrangement() {
        return isRearrangement;
    }

    /** Appends a rearrangement of each of {@code count} tuples. It takes their room at once, and checks nothing. */
    void rearrange(byte[] bytes, int from, int count, int readSize, Out out) {
        // A size that no array can have is past every limit too.
        int at = out.room((int) Math.min((long) count * readSize, Integer.MAX_VALUE));
        byte[] result = (byte[]) out.bytes();
        for (Part part : parts) {
            boolean isCopy = part.origin == null;
            byte[] source = isCopy ? bytes : part.origin.constant;
            int length = isCopy ? part.fixedTo - part.fixedFrom : source.length;
            int start = isCopy ? from + part.fixedFrom : 0;
            int stride = isCopy ? fixedLength : 0;
            for (int index = 0; index < count; index++) {
                System.arraycopy(source, start + index * stride, result, at + index * readSize, length);
            }
            at += length;
        }
    }

    /** Copies a part, and notes the ends of the variable-size fields inside it. They all move alike. */
    private void copy(Part part, byte[] bytes, int from, int to, int table, Out out) {
        int start = from + part.fixedFrom;
        int end = from + part.fixedTo;
        int shift = Tables.shift(from, to);
        if (part.variableFrom > 0) {
            start = Tables.checkEntry(bytes, table + (part.variableFrom - 1 << shift), shift, from, start, table);
            end = start;
        }
        int move = out.position() - start;
        for (int index = part.variableFrom; index < part.variableTo; index++) {
            if (index > part.variableFrom) {
                out.mark(end + move);
            }
            end = index == sentEntries ? table : Tables.checkEntry(bytes, table + (index << shift), shift, from, end, table);
        }
        out.put(bytes, start, end - start);
    }

    private void convert(Origin origin, byte[] bytes, int from, int to, int depth, Out out) {
        int first = out.position();
        for (int index = 0; index < origin.fields.size(); index++) {
            Member field = origin.fields.get(index);
            try {
                int before = out.position();
                int start = sent.fieldStart(bytes, from, to, field);
                origin.steps.get(index).splice(bytes, start, sent.fieldEnd(bytes, from, to, field, start), depth, out);
                // Fields that join become a variable-size optional, whose null has no bytes.
                if (before > first && out.position() > before) {
                    throw new Fault("cannot migrate this value: it joins another field in one enum, and neither is null");
                }
            } catch (Fault fault) {
                throw fault.inMember(field.name());
            }
        }
    }
}
