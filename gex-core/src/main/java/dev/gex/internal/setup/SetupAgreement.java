package dev.gex.internal.setup;

import dev.gex.GexException;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Steps of a collective set-up that succeed on every rank or fail on every rank, with the same cause. */
public final class SetupAgreement {
    private static final int FINE = 0;
    private static final int BAD_ARGUMENT = 1;
    private static final int BAD_STATE = 2;
    private static final int FAILED = 3;

    private final String operation;
    private final Function<byte[], List<byte[]>> allGather;

    public SetupAgreement(String operation, Function<byte[], List<byte[]>> allGather) {
        this.operation = operation;
        this.allGather = allGather;
    }

    /**
     * Runs {@code step} here, and returns the entry that it wrote on each rank. If it threw on any, this throws on all:
     * an exception of the same kind, for the lowest such rank.
     */
    public List<SetupMessage.Reader> step(Consumer<SetupMessage> step) {
        SetupMessage entry = new SetupMessage().addFixed(FINE);
        Throwable mine = null;
        try {
            step.accept(entry);
        } catch (RuntimeException | LinkageError | ServiceConfigurationError e) {
            // Those errors are how a missing or mismatched jar on one host shows.
            mine = e;
            int kind = e instanceof IllegalArgumentException
                    ? BAD_ARGUMENT
                    : e instanceof IllegalStateException ? BAD_STATE : FAILED;
            entry = new SetupMessage()
                    .addFixed(kind)
                    .add(
                            kind == FAILED && !(e instanceof GexException)
                                    ? e.toString()
                                    : String.valueOf(e.getMessage()));
        }
        List<SetupMessage.Reader> entries = SetupMessage.readers(allGather.apply(entry.toBytes()));
        for (int rank = 0; rank < entries.size(); rank++) {
            int kind = (int) entries.get(rank).fixedNumber();
            if (kind != FINE) {
                throw failure(
                        kind,
                        "%s failed on rank %d: %s"
                                .formatted(operation, rank, entries.get(rank).text()),
                        mine);
            }
        }
        return entries;
    }

    /** Returns an agreement for one of several calls that use this one's exchange. It throws if the ranks' calls differ. */
    public SetupAgreement sharedBy(String call) {
        return new SetupAgreement(call, mine -> {
            List<SetupMessage.Reader> entries = SetupMessage.readers(
                    allGather.apply(new SetupMessage().add(call).add(mine).toBytes()));
            List<String> calls = entries.stream().map(SetupMessage.Reader::text).toList();
            for (int rank = 1; rank < calls.size(); rank++) {
                if (!calls.get(rank).equals(calls.get(0))) {
                    throw new IllegalStateException(
                            "%s failed: ranks 0 and %d are in different collective calls, %s and %s"
                                    .formatted(call, rank, calls.get(0), calls.get(rank)));
                }
            }
            return entries.stream().map(SetupMessage.Reader::bytes).toList();
        });
    }

    private static RuntimeException failure(int kind, String message, @Nullable Throwable cause) {
        return switch (kind) {
            case BAD_ARGUMENT -> new IllegalArgumentException(message, cause);
            case BAD_STATE -> new IllegalStateException(message, cause);
            default -> new GexException(message, cause);
        };
    }
}
