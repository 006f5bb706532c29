package dev.gex.contract;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.contract.FaultyPlugin.Fault;
import dev.gex.plugin.ConduitPlugin;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The contract passes a sound transport, and names the rule that each faulty one breaks. */
@Tag("ci")
class ConduitContractTest {
    private static ConduitContract contract(Fault fault) {
        ConduitContract contract = new ConduitContract() {
            @Override
            protected ConduitPlugin plugin() {
                return new FaultyPlugin(fault);
            }
        };
        if (fault != Fault.NONE) {
            contract.patience = Duration.ofMillis(700);
        }
        return contract;
    }

    @Test
    void aSoundTransportPasses() throws IOException {
        ConduitContract contract = contract(Fault.NONE);
        contract.everyFrameArrivesOnceAndWhole();
        contract.aLaneThatIsRefusedFillsUpAndHoldsUpNoOther();
        contract.aWaitWithNothingToDoSleeps();
        contract.aWaitEndsForAnArrivalForAWakeUpAndAtItsTime();
    }

    @ParameterizedTest
    @CsvSource({
        "LANES_0_AND_2_SHARE_ROOM, 'lanes [0] of rank 1 must not hold up lane 2 from rank 0 to rank 1'",
        "LANES_1_AND_2_SHARE_ROOM, 'lanes [1] of rank 1 must not hold up lane 2 from rank 0 to rank 1'",
        "TWO_LANES_USE_UP_ALL_ROOM, 'lanes [0, 1] of rank 1 must not hold up lane 2'",
        "TARGETS_SHARE_ROOM, must not hold up lane 0 from rank 0 to rank 2",
        "LANE_2_IS_UNBOUNDED, lane 2 must run out of room",
        "SHORT_FRAMES_ARE_UNBOUNDED, lane 0 must run out of room for frames of 8 bytes",
        "SHORT_FRAMES_SHARE_ROOM, 'lanes [0] of rank 1 must not hold up lane 1 from rank 0 to rank 1'",
    })
    void coupledOrUnboundedLanesFail(Fault fault, String rule) {
        assertThatThrownBy(contract(fault)::aLaneThatIsRefusedFillsUpAndHoldsUpNoOther)
                .hasMessageContaining(rule);
    }

    @ParameterizedTest
    @CsvSource({
        "AWAIT_RETURNS_AT_ONCE, before any traffic",
        "AWAIT_BURNS_ITS_TIME, not spin",
        "REFUSED_FRAME_ENDS_AWAIT, while it refuses a frame",
    })
    void aWaitThatSpinsFails(Fault fault, String rule) {
        assertThatThrownBy(contract(fault)::aWaitWithNothingToDoSleeps).hasMessageContaining(rule);
    }

    @ParameterizedTest
    @CsvSource({
        "EARLY_WAKE_IS_LOST, wake must end the next await",
        "POLL_SWALLOWS_WAKE, even if a poll comes between",
        "LANE_1_DOES_NOT_WAKE, arrives on lane 1",
        "ROOM_DOES_NOT_WAKE, room",
        "TIMER_HIDES_A_LOST_WAKE, wake must end the next await",
        "TIMER_HIDES_A_LOST_ARRIVAL, arrives on lane 0",
        "TIMER_HIDES_LOST_ROOM, room",
    })
    void aWaitThatMissesAWakeUpFails(Fault fault, String rule) {
        assertThatThrownBy(contract(fault)::aWaitEndsForAnArrivalForAWakeUpAndAtItsTime)
                .hasMessageContaining(rule);
    }
}
