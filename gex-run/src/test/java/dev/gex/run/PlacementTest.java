package dev.gex.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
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
            strings = {"b:", "b:two", "b:0", "b:-1", "b c", "b,c", "b slot=2", "-v", "b:99999999999", "b:2 slots=3"})
    void aBadLineIsNamedWithItsNumber(String line) {
        assertThatThrownBy(() -> read("a\n\n" + line + "\n", "UTF-8"))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("hosts, line 3: '" + line + "'");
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
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(words);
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
