package dev.gex.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.startup.SharedNetwork.Address;
import dev.gex.spi.Interfaces.Candidate;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The choice among imaginary hosts' addresses. Nothing is bound or sent. */
class SharedNetworkTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "nat/10.0.2.15/24 lan/10.7.0.1/24 | nat/10.0.2.15/24 eth/10.7.0.2/24 | 10.7.0.2",
                "nat/10.0.2.15/24 a/10.1.0.1/24 b/10.7.1.1/23 | nat/10.0.2.15/24 a/10.2.0.2/24 b/10.7.0.2/23 | 10.7.0.2",
                "nat/10.0.2.15/24 nat/fd17::1/64 lan/fd00::1/64 | nat/10.0.2.15/24 nat/fd17::2/64 lan/fd00::2/64"
                        + " | fd00:0:0:0:0:0:0:2",
                "eth/10.9.9.9/32 eth/10.7.0.1/24 | eth/10.9.9.9/32 eth/10.7.0.2/24 | 10.7.0.2",
                "br0/172.17.0.1/16 | lan/172.17.0.1/16 lan/10.7.0.2/24 | none",
            })
    void hostsWithTheSameBestAddressTakeASubnetThatTheyShare(String first, String second, String expected) {
        SharedNetwork network = of(first, second);
        assertThat(network.hasClash()).isTrue();
        assertThat(network.commonSubnet()
                        .flatMap(subnet -> network.addressIn(subnet, host(second)))
                        .map(Address::text)
                        .orElse("none"))
                .isEqualTo(expected);
    }

    @Test
    void routedHostsKeepTheirChoiceWhateverBridgesTheyHave() {
        assertThat(of("eth/10.1.0.1/24 docker0/172.17.0.1/16", "eth/10.2.0.1/24 docker0/172.17.0.1/16")
                        .hasClash())
                .isFalse();
    }

    @Test
    void theComplaintNamesEveryAddress() {
        assertThat(of("nat/10.0.2.15/24 a/10.1.0.1/24", "nat/10.0.2.15/24").complaint())
                .contains("rank 0 has [nat 10.0.2.15, a 10.1.0.1]", "rank 4 has [nat 10.0.2.15]", "GEX_NET_INTERFACE");
    }

    private static SharedNetwork of(String first, String second) {
        return new SharedNetwork(new TreeMap<>(Map.of(0, host(first), 4, host(second))));
    }

    private static List<Address> host(String addresses) {
        return Stream.of(addresses.split(" "))
                .map(address -> address.split("/"))
                .map(parts -> Address.of(new Candidate(
                        parts[0],
                        new InetSocketAddress(parts[1], 0).getAddress(),
                        1500,
                        false,
                        Integer.parseInt(parts[2]))))
                .toList();
    }
}
