package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.legacy.gasnet_valget_handle_t;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** Values, memset, handles and access regions. The plain puts and gets are among the {@link DifferenceChecks}. */
final class TransferChecks {
    private static final long VALUE = 0xf1e2_d3c4_b5a6_9788L;

    private TransferChecks() {}

    @Check
    static void valuesOfEveryWidthMoveTheirLowBytesWithNoSignExtension() {
        long there = there();
        for (int width = 1; width <= SIZEOF_GASNET_REGISTER_VALUE_T; width++) {
            long at = there + 100L * width + 1;
            gasnet_put_val(next(), at, VALUE, width);
            gasnet_wait_syncnb(gasnet_put_nb_val(next(), at + 16, VALUE, width));
            gasnet_put_nbi_val(next(), at + 32, VALUE, width);
            gasnet_wait_syncnbi_puts();
            long low = VALUE & (-1L >>> (64 - 8 * width));
            for (long slot = at; slot <= at + 32; slot += 16) {
                assertThat(gasnet_get_val(next(), slot, 8)).isEqualTo(low);
            }
        }
        for (int width = 1; width <= SIZEOF_GASNET_REGISTER_VALUE_T; width++) {
            gasnet_valget_handle_t handle = gasnet_get_nb_val(next(), there + 801, width);
            long low = VALUE & (-1L >>> (64 - 8 * width));
            assertThat(gasnet_get_val(next(), there + 801, width)).isEqualTo(low);
            assertThat(gasnet_wait_syncnb_valget(handle)).isEqualTo(low);
        }
        assertThatIllegalArgumentException().isThrownBy(() -> gasnet_get_nb_val(next(), there, 0));
        assertThatIllegalArgumentException().isThrownBy(() -> gasnet_put_val(next(), there, 1, 9));
    }

    @Check
    static void memsetFillsExactlyItsRangeInEachForm() {
        int third = SEGMENT / 3;
        for (int length : new int[] {0, 1, 65_536, 65_537, 200_003}) {
            gasnet_memset(next(), there() + 1, 0x1aa, length);
            Event handle = gasnet_memset_nb(next(), there() + third, -1, length);
            gasnet_memset_nbi(next(), there() + 2L * third, 7, length);
            gasnet_wait_syncnb(handle);
            gasnet_wait_syncnbi_puts();
            barrier();
            byte[] expected = new byte[SEGMENT];
            Arrays.fill(expected, 1, 1 + length, (byte) 0xaa);
            Arrays.fill(expected, third, third + length, (byte) -1);
            Arrays.fill(expected, 2 * third, 2 * third + length, (byte) 7);
            assertThat(Arrays.mismatch(read(memory(), 0, SEGMENT), expected)).isEqualTo(-1);
            barrier();
        }
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_memset(next(), there(), 1, -1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_memset(next(), there(), 1, Long.MAX_VALUE));
    }

    @Check
    static void everyTryCallPolls() {
        List<IntSupplier> calls = List.of(
                () -> gasnet_try_syncnb(GASNET_INVALID_HANDLE),
                () -> gasnet_try_syncnb_all(new Event[0], 0),
                () -> gasnet_try_syncnb_some(new Event[0], 0),
                () -> gasnet_try_syncnbi_gets(),
                () -> gasnet_try_syncnbi_puts(),
                () -> gasnet_try_syncnbi_all());
        for (IntSupplier call : calls) {
            gasnet_AMRequestMedium0(gasnet_mynode(), NOTING, 0, 0);
            do {
                assertThat(call.getAsInt()).isEqualTo(GASNET_OK);
            } while (ARRIVALS.poll() == null);
        }
    }

    @Check
    static void theNopollFormsRunNoHandler() {
        gasnet_QueryGexObjects().team().am().requestMedium(gasnet_mynode(), NOTING, memory(), 0, 0);
        Event[] handles = {null, GASNET_INVALID_HANDLE};
        assertThat(new int[] {
                    gasnet_try_syncnb_nopoll(null),
                    gasnet_try_syncnb_all_nopoll(handles, 2),
                    gasnet_try_syncnb_some_nopoll(handles, 2)
                })
                .containsOnly(GASNET_OK);
        assertThat(ARRIVALS).isEmpty();
        nextArrival();
    }

    @Check
    static void arraySyncsReplaceCompleteHandlesAndIgnoreInvalidOnes() {
        write(0, noise(gasnet_mynode(), 3 * 70_000));
        barrier();
        List<Consumer<Event[]>> syncs = List.of(
                handles -> gasnet_wait_syncnb_all(handles, 5),
                handles -> spin(() -> gasnet_try_syncnb_all(handles, 5)),
                handles -> untilNoneIsValid(handles, () -> gasnet_wait_syncnb_some(handles, 5)),
                handles -> untilNoneIsValid(handles, () -> spin(() -> gasnet_try_syncnb_some(handles, 5))));
        for (Consumer<Event[]> sync : syncs) {
            byte[] copy = new byte[3 * 70_000];
            Event[] handles = {null, GASNET_INVALID_HANDLE, null, null, null, null};
            for (int i = 0; i < 3; i++) {
                handles[2 + i] = gasnet_get_nb(Memory.of(copy), i * 70_000, next(), there() + i * 70_000, 70_000);
            }
            sync.accept(handles);
            assertThat(Arrays.copyOfRange(handles, 2, 5)).containsOnly(GASNET_INVALID_HANDLE);
            assertThat(handles[5]).isNull();
            assertThat(Arrays.mismatch(copy, noise(next(), copy.length))).isEqualTo(-1);
            gasnet_wait_syncnb_some(handles, 5);
        }
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_wait_syncnb_all(new Event[1], 2));
    }

    @Check
    static void aPendingHandleIsNotReadyAndStaysInItsArray() {
        // A barrier that only node 0 has entered is pending for certain, whatever the transport.
        if (gasnet_mynode() == 0) {
            Event pending = gasnet_QueryGexObjects().team().barrierNb();
            Event[] handles = {GASNET_INVALID_HANDLE, pending};
            int expected = gasnet_nodes() > 1 ? GASNET_ERR_NOT_READY : GASNET_OK;
            assertThat(gasnet_try_syncnb(pending)).isEqualTo(expected);
            assertThat(gasnet_try_syncnb_some(handles, 2)).isEqualTo(expected);
            assertThat(gasnet_try_syncnb_all(handles, 2)).isEqualTo(expected);
            assertThat(handles[1]).isSameAs(gasnet_nodes() > 1 ? pending : GASNET_INVALID_HANDLE);
            for (int node = 1; node < gasnet_nodes(); node++) {
                gasnet_AMRequestMedium0(node, NOTING, 0, 0);
            }
            gasnet_wait_syncnb_some(handles, 2);
            assertThat(handles[1]).isSameAs(GASNET_INVALID_HANDLE);
        } else {
            nextArrival();
            gasnet_QueryGexObjects().team().barrier();
        }
    }

    @Check
    static void implicitTrySyncsSucceedOnlyOnceTheDataHasMoved() {
        byte[] data = noise(gasnet_mynode(), 150_000);
        gasnet_put_nbi(next(), there(), Memory.of(data), 0, data.length);
        spin(() -> gasnet_try_syncnbi_puts());
        for (IntSupplier sync : List.<IntSupplier>of(() -> gasnet_try_syncnbi_gets(), () -> gasnet_try_syncnbi_all())) {
            byte[] copy = new byte[data.length];
            gasnet_get_nbi(Memory.of(copy), 0, next(), there(), copy.length);
            spin(sync);
            assertThat(Arrays.mismatch(copy, data)).isEqualTo(-1);
        }
    }

    @Check
    static void anAccessRegionGathersImplicitOperationsIntoOneHandle() {
        memory().putLong(0, 900 + gasnet_mynode());
        barrier();
        long[] fetched = new long[1];
        gasnet_begin_nbi_accessregion();
        gasnet_get_nbi(Memory.of(fetched), 0, next(), there(), 8);
        gasnet_put_nbi_val(next(), there() + 8, 5, 8);
        gasnet_memset_nbi(next(), there() + 16, 1, 100_000);
        gasnet_wait_syncnb(gasnet_memset_nb(next(), there() + 200_000, 2, 100_000));
        assertThatIllegalStateException().isThrownBy(() -> gasnet_wait_syncnbi_all());
        assertThatIllegalStateException().isThrownBy(() -> gasnet_begin_nbi_accessregion());
        Event region = gasnet_end_nbi_accessregion();
        assertThat(gasnet_try_syncnbi_all()).isEqualTo(GASNET_OK);
        gasnet_wait_syncnb(region);
        assertThat(fetched).containsExactly(900 + next());
        barrier();
        assertThat(memory().getLong(8)).isEqualTo(5);
        assertThat(memory().getByte(100_015)).isEqualTo((byte) 1);
    }

    @Check
    static void aLocalAddressMustBeInThisNodesSegmentUnlessThereAreNoBytes() {
        long end = here() + memory().size();
        assertThatIndexOutOfBoundsException()
                .isThrownBy(() -> gasnet_get(end - 7, next(), there(), 8))
                .withMessageContaining("gasnet_get: 8 bytes at local address 0x%x", end - 7);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_put(next(), there(), 0, 8));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_put(next(), there(), here() + 8, Long.MAX_VALUE));
        gasnet_put(next(), 0, 0, 0);
        assertThat(gasnet_get_nb(0, next(), 0, 0)).isSameAs(GASNET_INVALID_HANDLE);
    }

    static void spin(IntSupplier attempt) {
        for (int code = attempt.getAsInt(); code != GASNET_OK; code = attempt.getAsInt()) {
            assertThat(code).isEqualTo(GASNET_ERR_NOT_READY);
            Thread.yield();
        }
    }

    private static void untilNoneIsValid(Event[] handles, Runnable syncSome) {
        for (long valid = countValid(handles); valid > 0; valid = countValid(handles)) {
            syncSome.run();
            assertThat(countValid(handles)).isLessThan(valid);
        }
    }

    private static long countValid(Event[] handles) {
        return Arrays.stream(handles)
                .filter(handle -> handle != null && handle != GASNET_INVALID_HANDLE)
                .count();
    }
}
