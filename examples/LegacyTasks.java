import static dev.gex.legacy.Gasnet.*;

import dev.gex.Memory;
import dev.gex.legacy.*;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.LongUnaryOperator;

/**
 * Remote tasks in the manner of Chapel's {@code on} statement. A request carries a struct that describes the task, and
 * a handle where C would put a pointer to the caller's acknowledgement. A handler may not do the work, so it passes the
 * task to a thread, which acknowledges with a request of its own.
 */
public class LegacyTasks {
    /** The bodies of tasks. Every node has the same list, so an index stands in for a function pointer. */
    static final List<LongUnaryOperator> FUNCTIONS = List.of(x -> x, x -> x * x);

    static final int SQUARE = 1;

    static final List<gasnet_handlerentry_t> HANDLERS = new ArrayList<>();
    static final gasnet_handlerentry_t FORK = listed(new gasnet_handlerentry_t(0, LegacyTasks::fork));
    static final gasnet_handlerentry_t ACK = listed(new gasnet_handlerentry_t(0, LegacyTasks::ack));

    static final HandleTable<Ack> PENDING = new HandleTable<>();
    static final ExecutorService WORKERS = Executors.newFixedThreadPool(2);
    static volatile boolean polling = true;

    /** {@code struct { int32_t function; int64_t first, last; }}, with the padding that C gives it. */
    record Task(int function, long first, long last) {
        static final int BYTES = 24;

        static Task read(Memory struct) {
            return new Task(struct.getInt(0), struct.getLong(8), struct.getLong(16));
        }

        Memory write() {
            Memory struct = Memory.of(new byte[BYTES]);
            struct.putInt(0, function);
            struct.putLong(8, first);
            struct.putLong(16, last);
            return struct;
        }

        long run() {
            long sum = 0;
            for (long x = first; x <= last; x++) {
                sum += FUNCTIONS.get(function).applyAsLong(x);
            }
            return sum;
        }
    }

    /** What a caller waits on. In C it would be on the caller's stack. */
    static class Ack {
        final gasnet_hsl_t lock = GASNET_HSL_INITIALIZER();
        final gasnett_cond_t arrived = new gasnett_cond_t();
        boolean done;
        long result;

        void complete(long value) {
            gasnet_hsl_lock(lock);
            result = value;
            done = true;
            gasnett_cond_signal(arrived);
            gasnet_hsl_unlock(lock);
        }

        long await() {
            gasnet_hsl_lock(lock);
            while (!done) {
                gasnett_cond_wait(arrived, lock);
            }
            gasnet_hsl_unlock(lock);
            return result;
        }
    }

    static gasnet_handlerentry_t listed(gasnet_handlerentry_t entry) {
        HANDLERS.add(entry);
        return entry;
    }

    static Ack executeOn(int node, Task task) {
        Ack ack = new Ack();
        require(gasnet_AMRequestMedium1(node, FORK.index, task.write(), 0, Task.BYTES, PENDING.add(ack)));
        return ack;
    }

    static void fork(gasnet_token_t token, Memory buf, long nbytes, int ack) {
        // The token and the payload are valid only until the handler returns, so the task takes copies.
        int[] caller = new int[1];
        require(gasnet_AMGetMsgSource(token, caller));
        Task task = Task.read(buf);
        WORKERS.execute(() -> {
            long result = task.run();
            require(gasnet_AMRequestShort3(caller[0], ACK.index, ack, (int) (result >>> 32), (int) result));
        });
    }

    static void ack(gasnet_token_t token, int ack, int high, int low) {
        PENDING.remove(ack).complete(((long) high << 32) | Integer.toUnsignedLong(low));
    }

    static void require(int code) {
        if (code != GASNET_OK) {
            throw new IllegalStateException(gasnet_ErrorName(code));
        }
    }

    public static void main(String[] args) throws InterruptedException {
        require(gasnet_init(args));
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            thrown.printStackTrace();
            gasnet_exit(1);
        });
        require(gasnet_attach(HANDLERS.toArray(gasnet_handlerentry_t[]::new), HANDLERS.size(), GASNET_PAGESIZE, 0));

        // A wait on a condition does not poll, so this thread does.
        Thread poller = new Thread(() -> GASNET_BLOCKUNTIL(() -> !polling));
        poller.start();

        long share = 100L * (gasnet_mynode() + 1);
        List<Ack> acks = new ArrayList<>();
        for (int node = 0; node < gasnet_nodes(); node++) {
            acks.add(executeOn(node, new Task(SQUARE, node * share + 1, (node + 1) * share)));
        }
        long sum = acks.stream().mapToLong(Ack::await).sum();
        System.out.println(
                "node " + gasnet_mynode() + ": the squares from 1 to " + share * gasnet_nodes() + " add up to " + sum);

        require(gasnet_barrier(0, GASNET_BARRIERFLAG_ANONYMOUS));
        polling = false;
        poller.join();
        gasnet_exit(0);
    }
}
