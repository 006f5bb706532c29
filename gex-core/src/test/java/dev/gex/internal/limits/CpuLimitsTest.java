package dev.gex.internal.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.progress.CpuShare;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Limits from made-up trees of {@code /proc} and {@code /sys/fs/cgroup}. */
class CpuLimitsTest {
    private static final double UNLIMITED = Double.POSITIVE_INFINITY;

    @TempDir
    private Path root;

    @Test
    void withNoFilesTheJvmsCountHolds() {
        CpuLimits limits = CpuLimits.read(root);
        assertThat(limits.shareAmong(List.of(limits)))
                .isEqualTo(new CpuShare(Runtime.getRuntime().availableProcessors(), UNLIMITED));
    }

    @Test
    void aMaskMayHaveSeveralWords() throws IOException {
        assertThat(rank("80000001,00000000,00000006", "0::/").cores().stream()).containsExactly(1, 2, 64, 95);
    }

    @Test
    void aThreadsNameMayBeCutInsideACharacter() throws IOException {
        Path status = Files.createDirectories(root.resolve("proc/thread-self")).resolve("status");
        Files.writeString(status, "Name:\tcafÃ\nCpus_allowed:\t20\n", StandardCharsets.ISO_8859_1);
        assertThat(CpuLimits.read(root).cores().stream()).containsExactly(5);
    }

    @ParameterizedTest
    @CsvSource({
        "pinned to a core each, 1 2 4 8, 1, false",
        "pinned to one core, 1 1 1 1, 0.25, true",
        "pinned in pairs, 3 3 c c, 1, false",
        "alone on a core while others crowd another, 1 2 2 2, 1, false",
        "unbound with cores to spare, ff ff, 4, false",
        "unbound on too few cores, 3 3 3 3, 0.5, true",
        "pinned beside an unbound rank, 1 ff, 1, false"
    })
    void theFirstRankSharesCoresOnlyWithThoseThatMayRunOnThem(String ranks, String masks, double cores, boolean lacks)
            throws IOException {
        List<CpuLimits> host = new ArrayList<>();
        for (String mask : masks.split(" ", -1)) {
            host.add(rank(mask, "0::/"));
        }
        CpuShare share = host.get(0).shareAmong(host);
        assertThat(share).as(ranks).isEqualTo(new CpuShare(cores, UNLIMITED));
        assertThat(share.lacksCores()).isEqualTo(lacks);
        assertThat(share.lacksQuota()).isFalse();
    }

    @Test
    void versionTwoHasTheTightestQuotaOfTheGroupAndItsAncestors() throws IOException {
        write("sys/fs/cgroup/site/cpu.max", "800000 100000");
        write("sys/fs/cgroup/site/job/cpu.max", "75000 50000");
        write("sys/fs/cgroup/site/job/step/cpu.max", "max 100000");
        assertThat(quotaAlone("0::/site/job/step")).isEqualTo(1.5);
    }

    @Test
    void versionOneIsReadFromTheCpuControllerEvenIfAContainerShowsItsGroupAsTheRoot() throws IOException {
        write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
        String groups = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/";
        assertThat(quotaAlone(groups)).isEqualTo(UNLIMITED);
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "250000");
        assertThat(quotaAlone(groups)).isEqualTo(2.5);
    }

    @Test
    void aQuotaIsDividedAmongTheRanksUnderIt() throws IOException {
        write("sys/fs/cgroup/job/cpu.max", "100000 100000");
        write("sys/fs/cgroup/apart/cpu.max", "200000 100000");
        List<CpuLimits> host = List.of(rank("fff", "0::/job/a"), rank("fff", "0::/job/b"), rank("fff", "0::/apart"));

        CpuShare shared = host.get(0).shareAmong(host);
        assertThat(shared).isEqualTo(new CpuShare(4, 0.5));
        assertThat(shared.lacksQuota()).isTrue();
        assertThat(shared.lacksCores()).isFalse();
        assertThat(host.get(2).shareAmong(host).usable()).isEqualTo(2);
    }

    @Test
    void aQuotaThatIsSharedCountsThoughEachRankHasASmallerOneOfItsOwn() throws IOException {
        write("sys/fs/cgroup/job/cpu.max", "200000 100000");
        List<CpuLimits> host = new ArrayList<>();
        for (int task = 0; task < 4; task++) {
            write("sys/fs/cgroup/job/" + task + "/cpu.max", "100000 100000");
            host.add(rank("ff", "0::/job/" + task));
        }
        assertThat(host.get(0).shareAmong(host).quota()).isEqualTo(0.5);
    }

    private double quotaAlone(String groups) throws IOException {
        CpuLimits limits = rank("ff", groups);
        return limits.shareAmong(List.of(limits)).quota();
    }

    private CpuLimits rank(String mask, String groups) throws IOException {
        write("proc/thread-self/status", "Name:\tjava\nCpus_allowed:\t" + mask + "\nCpus_allowed_list:\t0");
        write("proc/self/cgroup", groups);
        return CpuLimits.read(root);
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }
}
