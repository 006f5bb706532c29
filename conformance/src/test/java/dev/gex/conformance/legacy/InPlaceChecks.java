package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.legacy.gasnet_memvec_t;
import java.util.List;
import java.util.stream.Stream;

/** Transfers whose source is exactly their destination. */
final class InPlaceChecks {
    private static final int OFFSET = 3;
    private static final int LENGTH = 1000;
    private static final byte[] DATA = noise(1, LENGTH);

    private InPlaceChecks() {}

    @Check
    static void everyPutAndGetOntoItselfSucceeds() {
        write(OFFSET, DATA);
        int self = gasnet_mynode();
        long at = here() + OFFSET;
        for (String form : List.of("", "_bulk", "_nb", "_nb_bulk", "_nbi", "_nbi_bulk")) {
            Stream<Object> handles = Stream.of(
                    Calls.named("gasnet_put" + form, List.of(self, at, at, LENGTH)),
                    Calls.named("gasnet_put" + form, List.of(self, at, memory().slice(1, 2000), OFFSET - 1, LENGTH)),
                    Calls.named("gasnet_get" + form, List.of(at, self, at, LENGTH)),
                    Calls.named("gasnet_get" + form, List.of(memory(), OFFSET, self, at, LENGTH)));
            handles.forEach(handle -> gasnet_wait_syncnb((Event) handle));
            gasnet_wait_syncnbi_all();
        }
        gasnet_memvec_t[] pieces = {new gasnet_memvec_t(at, 10), new gasnet_memvec_t(at + 50, 70)};
        gasnet_putv_bulk(self, 2, pieces, 2, pieces);
        gasnet_memvec_t[] recut = {
            new gasnet_memvec_t(memory(), OFFSET, 4), new gasnet_memvec_t(), new gasnet_memvec_t(at + 4, 6), pieces[1]
        };
        gasnet_wait_syncnb(gasnet_getv_nb_bulk(4, recut, self, 2, pieces));
        gasnet_geti_bulk(2, new long[] {at, at + 30}, 20, self, 2, new long[] {at, at + 30}, 20);
        gasnet_puts_bulk(self, at, new long[] {40}, at, new long[] {40}, new long[] {24, 5}, 1);
        gasnet_gets_bulk(at, null, self, at, null, new long[] {LENGTH}, 0);
        assertThat(read(memory(), OFFSET, LENGTH)).isEqualTo(DATA);
    }

    @Check
    static void aLongOntoItselfRunsItsHandlerWithItsPayload() {
        write(OFFSET, DATA);
        int self = gasnet_mynode();
        long at = here() + OFFSET;
        script = token -> gasnet_AMReplyLong0(token, NOTING, at, LENGTH, at);
        int ofTheCore = gasnet_QueryGexObjects()
                .endpoint()
                .register(message -> ARRIVALS.add(new Arrival(
                        message.destination(),
                        read(message.payload(), 0, message.payload().size()))));
        int[] codes = {
            gasnet_AMRequestLong0(self, NOTING, at, LENGTH, at),
            gasnet_AMRequestLongAsync0(self, NOTING, memory(), OFFSET, LENGTH, at),
            gasnet_AMRequestLong(self, ofTheCore, at, LENGTH, at, 0),
            gasnet_AMRequestShort0(self, SCRIPTED)
        };
        for (int code : codes) {
            assertThat(code).isEqualTo(GASNET_OK);
            Arrival arrival = nextArrival();
            assertThat(arrival.address()).isEqualTo(at);
            assertThat(arrival.bytes()).isEqualTo(DATA);
        }
    }

    @Check
    static void aTransferOntoItselfNeverUndoesAnotherThreadsWrite() {
        int self = gasnet_mynode();
        Memory memory = memory();
        long at = here();
        int rounds = 30;
        var sender = onAnotherThread(() -> {
            for (int i = 0; i < rounds; i++) {
                gasnet_put(self, at, at, SEGMENT);
                gasnet_AMRequestLong0(self, NOTING, at, SEGMENT, at);
                assertThat(nextArrival().bytes()).hasSize(SEGMENT);
            }
        });
        for (long count = 0; !sender.isDone(); count++) {
            assertThat(memory.getLongVolatile(0)).isEqualTo(count);
            memory.putLongVolatile(0, count + 1);
            Thread.yield();
        }
        sender.join();
    }

    @Check(only = "smp", minNodes = 2)
    static void aNeighboursSegmentMayBeItsOwnSourceThroughItsMapping() {
        Memory mapped =
                gasnet_QueryGexObjects().team().segmentOf(next()).mapped().orElseThrow();
        Memory.of(DATA).copyTo(0, mapped, OFFSET, LENGTH);
        gasnet_put(next(), there() + OFFSET, mapped, OFFSET, LENGTH);
        gasnet_get(mapped, OFFSET, next(), there() + OFFSET, LENGTH);
        assertThat(gasnet_AMRequestLong0(next(), NOTING, mapped, OFFSET, LENGTH, there() + OFFSET))
                .isEqualTo(GASNET_OK);
        assertThat(nextArrival().bytes()).isEqualTo(DATA);
    }

    @Check
    static void aTransferOntoItselfIsStillChecked() {
        int self = gasnet_mynode();
        long last = memory().size() - 4;
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_put(self, here() + last, memory(), last, 8));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_get(memory().slice(0, 4), 0, self, here(), 8));
        assertThatIllegalArgumentException().isThrownBy(() -> gasnet_put_nbi(self, here() + 1, here(), 8));
        long[] places = {here(), here() + 16};
        assertThatIllegalArgumentException()
                .isThrownBy(() -> gasnet_puti_bulk(self, 2, places, 8, 2, new long[] {here(), here() + 17}, 8));
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestLong0(self, 127, here(), 8, here()), "handler 127");
    }
}
