package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.legacy.Gasnet;
import dev.gex.legacy.gasnet_memvec_t;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The differences from the original GASNet-1, numbered as in the porting guide. Numbers 6 and 9 are in
 * {@link StartupChecks}, and 7 is in {@link InFlightChecks}.
 */
final class DifferenceChecks {
    private static final int LARGE = 150_001;

    /** Local buffers that are given by address lie from here on, clear of the targets of other nodes. */
    private static final int STAGE = SEGMENT / 2;

    private DifferenceChecks() {}

    @Check
    static void difference01LongAsyncFreesItsSourceBeforeItReturns() {
        byte[] data = noise(gasnet_mynode(), STAGE);
        assertThat(gasnet_AMRequestLongAsync0(next(), NOTING, Memory.of(data), 0, STAGE, there()))
                .isEqualTo(GASNET_OK);
        Arrays.fill(data, (byte) 0);
        assertThat(Arrays.mismatch(nextArrival().bytes(), noise(previous(), STAGE)))
                .isEqualTo(-1);
    }

    @Check
    static void difference02OverlapOfSourceAndDestinationIsDiagnosed() {
        int self = gasnet_mynode();
        write(0, noise(1, 16));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> gasnet_put(self, here() + 7, here(), 8))
                .withMessageContaining("overlap");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> gasnet_get_nb(memory(), 7, self, here(), 8))
                .withMessageContaining("overlap");
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestLong0(self, NOTING, here(), 8, here() + 7), "overlap");
        assertThat(read(memory(), 0, 16)).isEqualTo(noise(1, 16));
        gasnet_put(self, here() + 8, here(), 8);
        assertThat(memory().getLong(8)).isEqualTo(memory().getLong(0));
    }

    @Check
    static void difference03ARangePartlyOutsideTheSegmentIsDiagnosed() {
        Memory ones = Memory.of(new long[] {-1});
        long end = there() + segmentOf(next()).size;
        for (long address : new long[] {there() - 1, end - 7, Long.MAX_VALUE - 3}) {
            assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_put(next(), address, ones, 0, 8));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_get_nbi(ones, 0, next(), address, 8));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_put_val(next(), address, -1, 8));
            assertRefused(
                    GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestLong0(next(), NOTING, ones, 0, 8, address), "segment");
        }
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_memset(next(), end - LARGE + 1, -1, LARGE));
        barrier();
        assertThat(Arrays.mismatch(read(memory(), 0, memory().size()), new byte[(int) memory().size()]))
                .isEqualTo(-1);
    }

    @Check
    static void difference04NoPayloadNeedsAlignmentAndOnlyBulkPutsKeepTheirSource() {
        int seed = gasnet_mynode() * 1000;
        for (String form : List.of("", "_bulk", "_nb", "_nb_bulk", "_nbi", "_nbi_bulk")) {
            for (boolean byAddress : new boolean[] {false, true}) {
                for (int length : new int[] {8, LARGE}) {
                    byte[] data = noise(seed++, length);
                    Memory local = byAddress ? memory().slice(STAGE, length + 5) : Memory.of(new byte[length + 5]);
                    List<Object> place = byAddress ? List.of(here() + STAGE + 5) : List.of(local, 5L);
                    Memory.of(data).copyTo(0, local, 5, length);
                    Object put = call("gasnet_put" + form, List.of(next(), there() + 3), place, List.of(length));
                    if (!form.matches("_nb.*bulk")) {
                        local.fill(5, length, (byte) 0);
                    }
                    sync(put);
                    local.fill(5, length, (byte) 0);
                    sync(call("gasnet_get" + form, place, List.of(next(), there() + 3, length)));
                    assertThat(Arrays.mismatch(read(local, 5, length), data))
                            .as(form)
                            .isEqualTo(-1);
                }
            }
        }
        barrier();
        assertThat(Arrays.mismatch(read(memory(), 3, LARGE), noise(previous() * 1000 + 23, LARGE)))
                .isEqualTo(-1);
    }

    @Check
    static void difference05AnEmptyLongDeliversItsDestinationAddress() {
        for (long address : new long[] {0, 12_345, -1}) {
            gasnet_AMRequestLong0(next(), NOTING, 0, 0, address);
            assertThat(nextArrival().address()).isEqualTo(address);
            barrier();
        }
        script = token -> gasnet_AMReplyLong0(token, NOTING, 0, 0, 777);
        barrier();
        gasnet_AMRequestShort0(next(), SCRIPTED);
        assertThat(nextArrival().address()).isEqualTo(777);
    }

    @Check
    static void difference08AHandleIsAnEventThatAnyThreadSyncsThroughEitherApi() {
        byte[] data = noise(gasnet_mynode(), LARGE);
        Event put = gasnet_put_nb_bulk(next(), there(), Memory.of(data), 0, LARGE);
        CompletableFuture.runAsync(put::await).join();
        byte[] copy = new byte[LARGE];
        Event get = gasnet_QueryGexObjects().team().rma().getNb(next(), there(), Memory.of(copy), 0, LARGE);
        CompletableFuture.runAsync(() -> gasnet_wait_syncnb(get)).join();
        assertThat(Arrays.mismatch(copy, data)).isEqualTo(-1);
        assertThat(GASNET_INVALID_HANDLE).isSameAs(Event.done());
    }

    @Check
    static void difference10VectorIndexedAndStridedPrototypesTakeGasnet1Metadata() {
        // Every description moves the same bytes: 12 adjacent local ones, and 3 at each of four remote places.
        long there = there();
        long[] places = {there + 1, there + 11, there + 51, there + 61};
        gasnet_memvec_t[] pieces =
                Arrays.stream(places).mapToObj(at -> new gasnet_memvec_t(at, 3)).toArray(gasnet_memvec_t[]::new);
        int seed = gasnet_mynode() * 1000;
        for (String form : List.of("_bulk", "_nb_bulk", "_nbi_bulk")) {
            for (boolean byAddress : new boolean[] {false, true}) {
                Memory local = byAddress ? memory().slice(STAGE, 14) : Memory.of(new byte[14]);
                long at = byAddress ? here() + STAGE + 2 : 2;
                List<Object> in = byAddress ? List.of() : List.of(local);
                gasnet_memvec_t[] cut = {
                    byAddress ? new gasnet_memvec_t(at, 5) : new gasnet_memvec_t(local, at, 5),
                    new gasnet_memvec_t(),
                    new gasnet_memvec_t(local, 7, 7),
                    null
                };
                List<Object> box = List.of(new long[] {3, 2, 2}, 2);
                List<Shape> shapes = List.of(
                        new Shape("v", List.of(next(), 4, pieces), List.of(3, cut), List.of()),
                        new Shape(
                                "i",
                                List.of(next(), 4, places, 3),
                                join(List.of(2), in, List.of(new long[] {at, at + 6, -1}, 6)),
                                List.of()),
                        new Shape(
                                "s",
                                List.of(next(), there + 1, new long[] {10, 50}),
                                join(in, List.of(at, new long[] {3, 6})),
                                box));
                for (Shape shape : shapes) {
                    byte[] data = noise(seed++, 12);
                    Memory.of(data).copyTo(0, local, 2, 12);
                    sync(call("gasnet_put" + shape.letter + form, shape.remote, shape.local, shape.rest));
                    byte[] expected = new byte[70];
                    for (int i = 0; i < 4; i++) {
                        System.arraycopy(data, 3 * i, expected, (int) (places[i] - there), 3);
                    }
                    byte[] actual = new byte[70];
                    gasnet_get(Memory.of(actual), 0, next(), there, 70);
                    assertThat(actual).as(shape.letter + form).isEqualTo(expected);
                    local.fill(0, 14, (byte) 0);
                    sync(call("gasnet_get" + shape.letter + form, shape.local, shape.remote, shape.rest));
                    assertThat(read(local, 2, 12)).as(shape.letter + form).isEqualTo(data);
                }
            }
        }
    }

    @Check
    static void visAcceptsEmptyAndFlatShapesAndRefusesShortLists() {
        Memory local = Memory.of(new long[] {77});
        gasnet_puts_bulk(next(), there(), null, local, 0, null, new long[] {8}, 0);
        gasnet_puts_bulk(next(), 0, new long[] {8}, 0, new long[] {8}, new long[] {8, 0}, 1);
        gasnet_putv_bulk(next(), 0, null, 0, null);
        gasnet_geti_bulk(0, null, 8, next(), 0, null, 8);
        assertThat(gasnet_get_val(next(), there(), 8)).isEqualTo(77);
        assertThatIndexOutOfBoundsException()
                .isThrownBy(() ->
                        gasnet_puts_bulk(next(), there(), new long[] {8}, local, 0, new long[] {8}, new long[] {8}, 1))
                .withMessageContaining("gasnet_puts_bulk: stridelevels + 1 is 2");
        gasnet_memvec_t[] inMemory = {new gasnet_memvec_t(local, 0, 8)};
        assertThatIllegalArgumentException().isThrownBy(() -> gasnet_putv_bulk(next(), 1, inMemory, 1, inMemory));
    }

    @Check
    static void difference11CollectivePrototypesGiveWayToTheTeams() {
        assertThat(Stream.of(Gasnet.class.getMethods()).map(Method::getName))
                .noneMatch(name -> name.startsWith("gasnet_coll"));
        assertThat(gasnet_QueryGexObjects().team().collectives().broadcast(0, 5L + gasnet_mynode()))
                .isEqualTo(5);
    }

    private record Shape(String letter, List<Object> remote, List<Object> local, List<Object> rest) {}

    private static void sync(Object handle) {
        if (handle instanceof Event event) {
            gasnet_wait_syncnb(event);
        } else {
            gasnet_wait_syncnbi_all();
        }
    }

    private static Object call(String name, List<?>... parts) {
        return Calls.named(name, join(parts));
    }

    private static List<Object> join(List<?>... parts) {
        List<Object> all = new ArrayList<>();
        Stream.of(parts).forEach(all::addAll);
        return all;
    }
}
