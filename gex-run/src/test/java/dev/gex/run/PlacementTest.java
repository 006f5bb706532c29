package dev.gex.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlacementTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aHostFileIsReadAsPeopleWriteIt(String encoding) throws IOException {
        String text = "\ufeff# cluster\r\n\r\n  a  \r\nb:2 # two\rc\tSlots = 3 max_slots=8\nme@d\u00a0slots=2\n"
                + "[fe80::1%eth0]:2\n2001:db8::2\n192.0.2.1 : 4\na";
        assertThat(describe(Placement.over(read(text, encoding), null, null)))
                .isEqualTo("a=2 b=2 c=3 me@d=2 fe80::1%eth0=2 2001:db8::2=1 192.0.2.1=4");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "b:",
                "b:two",
                "b:0",
                "b:-1",
                "b c",
                "b,c",
                "b slot=2",
                "-v",
                "b:99999999999",
                "b:2 slots=3",
                "b slots=8 max_slots=4",
                "b max_slots=0",
                "b:2 4",
                "4",
                "c1:4:2",
                "1:2:3:4:5:6:7:8:2",
                "4*b",
                "b/0+b/1",
                "^b",
                "b 4 c",
                "b 4 me@c 2",
                "n[1-",
                "n[]",
                "n[a-c]",
                "n[3-1]",
                "n[110-14]",
                "n[1-010]",
                "n[1-2-3]",
                "n[1,]",
                "n[[1]]",
                "n[0-999999999999]",
                "n[1-2000][1-2000]"
            })
    void aBadLineIsNamedWithItsNumber(String line) {
        assertThatThrownBy(() -> read("a\n\n" + line + "\n", "UTF-8"))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("hosts, line 3: '" + line + "'");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "n[006,011-14] | n006=1 n011=1 n012=1 n013=1 n014=1",
                "n[9-10],m[08-9]-ib,k3 | n9=1 n10=1 m08-ib=1 m09-ib=1 k3=1",
                "me@r[0-1]n[1,3]:2 | me@r0n1=2 me@r0n3=2 me@r1n1=2 me@r1n3=2",
                "192.0.2.[1-2] slots=3 | 192.0.2.1=3 192.0.2.2=3",
                "a 4 all.q@a UNDEFINED;b.x.org 2 all.q@b.x.org 0,0:0,1;a 1 fast.q@a <NULL>;c 3 q@c 8 | a=5 b.x.org=2 c=3",
                "a 4 b 2;c 3 | a=4 b=2 c=3",
                "a;a;b;a | a=3 b=1",
                "a slots=2 max_slots=8;b max-slots=4;c max_slots=8 slots=3 | a=2 b=4 c=3",
                "1:2:3:4:5:6:7:8 2;[::ffff:192.0.2.1]:3 | 1:2:3:4:5:6:7:8=2 ::ffff:192.0.2.1=3",
            })
    void aSchedulersListIsReadAlikeFromAFileAndFromTheCommandLine(String lines, String expected) throws IOException {
        String text = lines.replace(';', '\n');
        assertThat(describe(Placement.over(read(text, "UTF-8"), null, null))).isEqualTo(expected);
        assertThat(describe(Placement.over(HostList.parse(text, "--hosts"), null, null)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SLURM_JOB_NODELIST=n[1-3];SLURM_TASKS_PER_NODE=4(x2),1;SLURM_JOB_CPUS_PER_NODE=8(x3) | n1=4 n2=4 n3=1",
                "SLURM_NODELIST=a,b;SLURM_JOB_CPUS_PER_NODE=2,3 | a=2 b=3",
                "SLURM_JOB_NODELIST=a;SLURM_JOB_NODELIST_HET_GROUP_0=a;SLURM_JOB_NODELIST_HET_GROUP_1=b;SLURM_TASKS_PER_NODE_HET_GROUP_1=2 | a=1 b=2",
                "LSB_MCPU_HOSTS=a 4 b 2 ;LSB_HOSTS=a | a=4 b=2",
                "LSB_HOSTS=a a b | a=2 b=1",
                "PBS_NODEFILE=FILE | x=2 y=1",
                "PE_HOSTFILE=FILE | x=2 y=1",
            })
    void anAllocationGivesItsHostsAndSlots(String variables, String expected) throws IOException {
        Path file = Files.writeString(folder.resolve("nodes"), "x\nx\ny\n");
        assertThat(describe(Placement.over(allocation(variables.replace("=FILE", "=" + file)), null, null)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "PATH=/bin | none of SLURM_JOB_NODELIST",
                "SLURM_JOB_NODELIST=n[1-3];SLURM_TASKS_PER_NODE=4(x2) | not a count for each of the 3 hosts",
                "SLURM_JOB_NODELIST=a;SLURM_TASKS_PER_NODE=4x2 | has '4x2'",
                "LSB_MCPU_HOSTS=a 4 2 | 'a 4 2' is none of",
            })
    void anAllocationThatMakesNoSenseIsRefused(String variables, String words) {
        assertThatThrownBy(() -> allocation(variables))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(words);
    }

    @ParameterizedTest
    @CsvSource({"n1, n1.x.org", "n1.x.org, n1", "n1, n1"})
    void anAllocationsOwnHostNeedsNoRemoteShell(String listed, String own) {
        Placement placement = Placement.over(HostList.parse("n10," + listed, "list"), null, null);
        assertThat(placement.startedFrom(own).shares())
                .extracting(Placement.Share::isHere)
                .containsExactly(false, true);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a,b,c | | | a=1 b=1 c=1",
                "a b  c | 8 | | a=3 b=3 c=2",
                "a, b, c, | 2 | | a=1 b=1",
                "a,b,c | 4 | 2 | a=2 b=2",
                "a:4,b:4 | 5 | | a=4 b=1",
                "a:4,b:4 | 4 | 2 | a=2 b=2",
                "a:1 b slots = 4 | 4 | 2 | a=1 b=3",
                "a,b,a | | | a=2 b=1",
            })
    void ranksFillSlotsOrSpreadEvenly(String hosts, Integer ranks, Integer hostCount, String expected) {
        assertThat(describe(Placement.over(HostList.parse(hosts, "--hosts"), ranks, hostCount)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a:2,b | 4 | | 4 ranks do not fit the 3 slots",
                "a,b | 4 | 3 | -N 3 is outside 1 to 2",
                "a,b | 1 | 2 | 1 ranks cannot occupy the 2 hosts",
                "a | 0 | | 0 ranks is outside 1 to 65536",
                "a:999999999 | | | 999999999 ranks is outside 1 to 65536",
                "a | 2000 | | 2000 ranks on a is more than the limit of 1024",
                ", | 1 | | --hosts names no host",
            })
    void whatCannotBePlacedIsRefusedWithTheNumbers(String hosts, Integer ranks, Integer hostCount, String words) {
        assertThatThrownBy(() -> Placement.over(HostList.parse(hosts, "--hosts"), ranks, hostCount))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(words);
    }

    private static HostList allocation(String variables) {
        return Allocation.hosts(Stream.of(variables.split(";"))
                .map(entry -> entry.split("=", 2))
                .collect(Collectors.toMap(halves -> halves[0], halves -> halves[1])));
    }

    private HostList read(String text, String encoding) throws IOException {
        return HostList.read(Files.writeString(folder.resolve("hosts"), text, Charset.forName(encoding))
                .toString());
    }

    private static String describe(Placement placement) {
        return placement.shares().stream()
                .map(share -> share.host() + "=" + share.count())
                .collect(Collectors.joining(" "));
    }
}
