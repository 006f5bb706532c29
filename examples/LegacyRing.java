import static dev.gex.legacy.Gasnet.*;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.legacy.*;

/** A GASNet-1 program, as it would be written in C: each node sends a put and a request to the next. */
public class LegacyRing {
    static final int PING = 200;
    static final int PONG = 201;
    static volatile int answer;

    static void ping(gasnet_token_t token, int question) {
        gasnet_AMReplyShort1(token, PONG, question + 1);
    }

    static void pong(gasnet_token_t token, int value) {
        answer = value;
    }

    static void check(int code) {
        if (code != GASNET_OK) {
            System.err.println(gasnet_ErrorDesc(code));
            gasnet_exit(1);
        }
    }

    public static void main(String[] args) {
        gasnet_handlerentry_t[] table = {
            new gasnet_handlerentry_t(PING, LegacyRing::ping), new gasnet_handlerentry_t(PONG, LegacyRing::pong)
        };
        check(gasnet_init(args));
        check(gasnet_attach(table, table.length, GASNET_PAGESIZE, 0));

        int me = gasnet_mynode();
        int next = (me + 1) % gasnet_nodes();
        gasnet_seginfo_t[] segments = new gasnet_seginfo_t[gasnet_nodes()];
        check(gasnet_getSegmentInfo(segments, segments.length));

        long[] value = {100 + me};
        Event handle = gasnet_put_nb(next, segments[next].addr, Memory.of(value), 0, Long.BYTES);
        check(gasnet_AMRequestShort1(next, PING, 41));
        gasnet_wait_syncnb(handle);
        GASNET_BLOCKUNTIL(() -> answer != 0);

        gasnet_barrier_notify(1, 0);
        check(gasnet_barrier_wait(1, 0));
        long got = gasnet_get_val(me, segments[me].addr, Long.BYTES);
        System.out.println("node " + me + " got " + got + " and the answer " + answer);

        check(gasnet_barrier(0, GASNET_BARRIERFLAG_ANONYMOUS));
        gasnet_exit(0);
    }
}
