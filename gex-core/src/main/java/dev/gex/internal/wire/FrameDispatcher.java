package dev.gex.internal.wire;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.progress.ClientState;
import dev.gex.spi.FrameSink;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Hands each frame of one lane to the protocol that its opcode names. If that throws, the job fails. */
final class FrameDispatcher implements FrameSink {
    private final ClientState clientState;
    private final @Nullable PendingQueue replies;
    private final boolean runsHandlers;
    private final @Nullable FrameSink[] protocols = new FrameSink[Opcodes.FIRST_USER];
    private @Nullable FrameSink users;

    /**
     * Makes a dispatcher. One for requests pauses a rank while too many of its {@code replies} are queued, and
     * if it {@code runsHandlers}, all ranks while the client is overrun.
     */
    FrameDispatcher(ClientState clientState, @Nullable PendingQueue replies, boolean runsHandlers) {
        this.runsHandlers = runsHandlers;
        this.clientState = clientState;
        this.replies = replies;
    }

    void serve(int opcode, FrameSink sink) {
        if (opcode == Opcodes.FIRST_USER) {
            users = sink;
        } else {
            protocols[opcode] = sink;
        }
    }

    @Override
    public boolean isPaused(int source) {
        return replies != null && (replies.isPaused(source) || (clientState.isOverrun() && runsHandlers));
    }

    @Override
    public void onFrame(int source, long frame, int length, Object owner) {
        int opcode = Byte.toUnsignedInt(Raw.getByte(frame));
        try {
            // Two call sites, so that the one for users' messages sees one class and is inlined.
            if (opcode >= Opcodes.FIRST_USER && users != null) {
                users.onFrame(source, frame, length, owner);
            } else {
                Objects.requireNonNull(protocols[opcode], "protocol").onFrame(source, frame, length, owner);
            }
        } catch (Throwable thrown) {
            clientState.failJob(
                    "frame %d from rank %d cannot be handled: %s".formatted(opcode, source, thrown), thrown);
        }
    }
}
