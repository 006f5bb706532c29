package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.conformance.legacy.LockChecks.misuse;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.gex.Client;
import dev.gex.Gex;

/** A start-up through the core, with the option for GASNet-1. */
final class CoreInitChecks {
    private CoreInitChecks() {}

    @Check(step = 1)
    static void theOptionLetsLegacyCallsWorkWithNoAttach() {
        Client client = Gex.builder().usesGasnet1().init("MIXED");
        assertThat(gasnet_QueryGexObjects().client()).isSameAs(client);
        barrier();
    }

    @Check(step = 2)
    static void noOtherInitOrAttachMayFollowTheOption() {
        assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_init(null), "initialises once");
        assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_attach(null, 0, 0, 0), "only after gasnet_init");
        misuse(() -> Gex.builder().usesGasnet1().init("MIXED"), "initialises once");
    }

    @Check(step = 3)
    static void theSegmentIsTheOneThatTheCoreAttachesLater() {
        assertThat(gasnet_QueryGexObjects().segment()).isNull();
        assertThat(segmentOf(next()).size).isZero();
        assertThatIndexOutOfBoundsException().isThrownBy(() -> gasnet_put(next(), 0, 4096, 8));
        long address = gasnet_QueryGexObjects().team().attach(SEGMENT).address();
        assertThat(here()).isEqualTo(address);
    }
}
