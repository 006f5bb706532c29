package dev.gex.internal.segment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.spi.SharedMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The kernel is played here, since a real one cannot be made to pause in a copy, or to refuse on cue. */
class CmaExportTest {
    private final SharedMemory memory = new JvmMemory();
    private final Kernel kernel = new Kernel();
    private final CmaExport gate = new CmaExport(memory, kernel, 2, (neighbour, nanos) -> false);
    private final Span segment = Spans.allocate(64);
    private final Span source = Spans.allocate(64);

    private static final class Kernel implements SharedMemory.Processes {
        final Semaphore entered = new Semaphore(0);
        final Semaphore mayWrite = new Semaphore(0);
        volatile boolean refusing;
        volatile boolean running = true;

        @Override
        public boolean copy(long pid, long remoteAddress, long localAddress, long nbytes, boolean write) {
            if (refusing) {
                return false;
            }
            if (write) {
                entered.release();
                mayWrite.acquireUninterruptibly();
            }
            Raw.copy(null, write ? localAddress : remoteAddress, null, write ? remoteAddress : localAddress, nbytes);
            return true;
        }

        @Override
        public boolean isRunning(long pid) {
            return running;
        }
    }

    @Test
    void shuttingWaitsForACopyInProgressAndStopsLaterOnes() {
        CmaImport pass = pass(gate.handle());
        CompletableFuture<Boolean> copy = inThread(() -> write(pass));
        kernel.entered.acquireUninterruptibly();
        CompletableFuture<Boolean> shut = inThread(() -> {
            Thread.currentThread().interrupt();
            gate.close();
            return Thread.interrupted();
        });
        assertThatThrownBy(() -> shut.get(100, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        kernel.mayWrite.release(2);
        assertThat(copy.join()).isTrue();
        assertThat(shut.join()).as("the interrupt is kept").isTrue();
        assertThat(write(pass)).isFalse();
        assertThat(kernel.entered.availablePermits()).isZero();
    }

    @Test
    void shuttingDoesNotWaitForAProcessThatDiedInACopy() {
        CmaImport pass = pass(gate.handle());
        CompletableFuture<Boolean> copy = inThread(() -> write(pass));
        kernel.entered.acquireUninterruptibly();
        kernel.running = false;
        gate.close();
        assertThat(copy).isNotDone();
        kernel.mayWrite.release();
        copy.join();
    }

    @Test
    void aNeighbourThatStandsStillInACopyIsExpelled() {
        List<Integer> expelled = new ArrayList<>();
        CmaExport impatient = new CmaExport(memory, kernel, 2, (neighbour, nanos) -> {
            kernel.running = nanos < 5_000_000;
            return !kernel.running && expelled.add(neighbour);
        });
        CmaImport pass = pass(impatient.handle());
        CompletableFuture<Boolean> copy = inThread(() -> write(pass));
        kernel.entered.acquireUninterruptibly();
        impatient.close();
        assertThat(expelled).containsExactly(1);
        kernel.mayWrite.release();
        copy.join();
    }

    @Test
    void aKernelThatRefusesOnceIsNotAskedAgain() {
        CmaImport early = pass(gate.handle());
        CmaImport late = pass(gate.handle());
        assertThat(late.probe()).isTrue();
        kernel.refusing = true;
        assertThat(early.probe()).isFalse();
        assertThat(write(late)).isFalse();
        kernel.refusing = false;
        kernel.mayWrite.release(2);
        assertThat(write(early) || write(late)).isFalse();
    }

    @Test
    void aPidThatMeansAnotherProcessIsNeverWrittenTo() {
        byte[] ticket = gate.handle();
        ByteBuffer.wrap(ticket).putLong(Long.BYTES, segment.start());
        kernel.mayWrite.release();
        assertThat(write(pass(ticket))).isFalse();
        assertThat(kernel.entered.availablePermits()).isZero();
    }

    @Test
    void aTicketThatLeadsToAnotherPageIsRefused() {
        byte[] ticket = new CmaExport(memory, kernel, 2, (neighbour, nanos) -> false).handle();
        System.arraycopy(gate.handle(), 0, ticket, 0, 3 * Long.BYTES);
        assertThatThrownBy(() -> pass(ticket)).isInstanceOf(GexException.class);
    }

    private CmaImport pass(byte[] ticket) {
        return new CmaImport(memory, kernel, ticket, 1);
    }

    private boolean write(CmaImport pass) {
        return pass.copy(segment.start(), source, 0, 64, true);
    }

    private static CompletableFuture<Boolean> inThread(Supplier<Boolean> action) {
        return CompletableFuture.supplyAsync(action, task -> new Thread(task).start());
    }
}
