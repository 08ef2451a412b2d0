package tuplewire.migrate;

import tuplewire.TuplewireException;
import tuplewire.internal.v1.Fault;
import tuplewire.internal.v1.Layout;
import tuplewire.internal.v1.Out;
import tuplewire.migrate.schema.Schema;
import tuplewire.migrate.schema.Type;
import tuplewire.migrate.schema.Validator;

/** The way from one sender's version to the reader's. It is immutable. */
final class Plan {
    final long fingerprint;

    /** Null unless the table of the root is all that changes. */
    final NewTable newTable;

    private final Schema sender;
    private final Type root;
    private final Step value;
    private final Step batch;

    Plan(Schema sender, Target target, boolean ignoresUnknown) {
        this.sender = sender;
        fingerprint = sender.fingerprint();
        root = sender.root();
        value = new Planner(sender, target, ignoresUnknown).plan();
        newTable = value instanceof TupleStep ? ((TupleStep) value).newTable() : null;
        batch = ListStep.ofBatch(root, target.schema.root(), value);
    }

    /** Appends a body in the reader's version. It is valid only if the sender's is, so it must be validated. */
    void splice(boolean isBatch, byte[] bytes, int from, int to, int depth, Out out) {
        try {
            if (isBatch) {
                batch.splice(bytes, from, to, depth, out);
            } else {
                Layout.checkSize(from, to, root.size());
                value.splice(bytes, from, to, depth, out);
            }
        } catch (Fault fault) {
            throw fault.refusal(root.name(), 0);
        } catch (StackOverflowError error) {
            throw Validator.tooDeepForTheStack().refusal(root.name(), 0);
        }
    }

    /** Throws the sender's own fault if its blob has one. Otherwise returns {@code refusal}, which is the result's. */
    TuplewireException blame(TuplewireException refusal, byte[] bytes, int blob, int end, int depth) {
        sender.validate(bytes, blob, end, depth);
        if (refusal.offset() < 0) {
            return refusal;
        }
        // The offset is one in the result, which the caller never sees.
        String reason = "cannot migrate this value of " + sender + ": in the result, " + refusal.getMessage();
        return new TuplewireException(reason, "", -1);
    }
}
