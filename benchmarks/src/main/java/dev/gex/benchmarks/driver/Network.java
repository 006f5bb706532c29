package dev.gex.benchmarks.driver;

import java.util.ArrayList;
import java.util.List;

/** The loopback that a measurement runs on: the host's own, or that of a new namespace which ends with the run. */
record Network(int mtu, int lossPercent, boolean offload) {
    static final Network HOST = new Network(0, 0, true);

    List<String> around(List<String> command) {
        if (equals(HOST)) {
            return command;
        }
        // Without segmentation offload, as on a real wire, the drop rule sees single datagrams and not batches.
        String setUp = "ip link set lo up mtu " + mtu + (offload ? "" : " gso_max_segs 1");
        if (lossPercent > 0) {
            setUp += " && nft 'add table inet loss;"
                    + " add chain inet loss in { type filter hook prerouting priority -450; };"
                    + " add rule inet loss in meta l4proto udp numgen random mod 100 < " + lossPercent + " drop'";
        }
        List<String> wrapped = new ArrayList<>(
                List.of("unshare", "--net", "--map-root-user", "sh", "-c", setUp + " && exec \"$@\"", "sh"));
        wrapped.addAll(command);
        return wrapped;
    }
}
