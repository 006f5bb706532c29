package dev.gex.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.gex.Gex;
import dev.gex.WaitMode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private static Settings fromVariables(Map<String, String> variables) {
        return new Settings(Map.of(), new Properties(), variables);
    }

    private static <T> T read(Setting<T> setting, String text) {
        return fromVariables(Map.of(setting.variables().get(0), text)).get(setting);
    }

    @Test
    void anOptionBeatsAPropertyWhichBeatsOurVariableWhichBeatsGasnets() {
        Map<String, String> options = new HashMap<>();
        Properties properties = new Properties();
        Map<String, String> variables = new HashMap<>();
        Supplier<String> chosen = () -> {
            Settings settings = new Settings(options, properties, variables);
            return settings.get(Setting.MAX_SEGMENT_SIZE).bytes() + " from "
                    + settings.origin(Setting.MAX_SEGMENT_SIZE);
        };
        assertThat(chosen.get()).isEqualTo("0 from default");
        variables.put("GASNET_MAX_SEGSIZE", "1");
        assertThat(chosen.get()).isEqualTo("1 from variable GASNET_MAX_SEGSIZE");
        variables.put("GEX_MAX_SEGMENT_SIZE", "2");
        assertThat(chosen.get()).isEqualTo("2 from variable GEX_MAX_SEGMENT_SIZE");
        properties.setProperty("gex.max.segment.size", "3");
        assertThat(chosen.get()).isEqualTo("3 from property gex.max.segment.size");
        options.put("max.segment.size", "4");
        assertThat(chosen.get()).isEqualTo("4 from option max.segment.size");
        options.put("max.segment.size", " ");
        assertThat(chosen.get()).startsWith("3");
    }

    @ParameterizedTest
    @CsvSource({"0,false", "no,false", "Off,false", "' FALSE ',false", "n,false", "1,true", "YES,true", "on,true"})
    void flagsAreReadAsPeopleTypeThem(String text, boolean value) {
        assertThat(read(Setting.RMA_MAPPED, text)).isEqualTo(value);
        assertThat(read(Setting.USE_SHM, text)).isEqualTo(value ? Setting.UseShm.YES : Setting.UseShm.NO);
    }

    @ParameterizedTest
    @CsvSource({"4096,4096", "64m,67108864", "1.5GiB,1610612736", "' 2 KB ',2048", ".5k,512", "7B,7", "1T,1099511627776"
    })
    void sizesAreReadAsPeopleTypeThem(String text, long value) {
        assertThat(read(Setting.RMA_SINGLE_COPY, text)).isEqualTo(value);
        assertThat(read(Setting.MAX_SEGMENT_SIZE, text).bytes()).isEqualTo(value);
    }

    @ParameterizedTest
    @CsvSource({
        "0.1, 100000",
        ".5/P, 500000",
        "0.85/H, 212500",
        "1e-2, 10000",
        "256MB/P, 268435456",
        "4 gb / h, 1073741824",
        "8kH, 2048",
        "0x2000/p, 8192",
        "0x10m, 16777216",
        "2e6, 2000000",
        "0.5b, 1",
        "0/H, 9223372036854775807"
    })
    void aSegmentLimitTakesEachOfGasnetsForms(String text, long forOneOfFourRanksInAMillionBytes) {
        assertThat(fromVariables(Map.of("GASNET_MAX_SEGSIZE", text))
                        .get(Setting.MAX_SEGMENT_SIZE)
                        .perRank(1_000_000, 4))
                .isEqualTo(forOneOfFourRanksInAMillionBytes);
    }

    @ParameterizedTest
    @CsvSource({"500ms,500", "30,30000", "1.5 S,1500", "2min,120000", "1h,3600000"})
    void timesAreReadAsPeopleTypeThem(String text, long millis) {
        assertThat(read(Setting.PEER_TIMEOUT, text)).isEqualTo(Duration.ofMillis(millis));
    }

    @Test
    void wordsAndSharesAreReadAsPeopleTypeThem() {
        assertThat(List.of("spin-block", "SPIN_BLOCK", "SpinBlock", "spin block\r"))
                .allMatch(text -> read(Setting.WAIT_MODE, text) == WaitMode.SPIN_BLOCK);
        assertThat(read(Setting.CONDUIT, " UDP ")).isEqualTo("udp");
        assertThat(read(Setting.UDP_LOSS, "5 %"))
                .isEqualTo(read(Setting.UDP_LOSS, "0.05"))
                .isEqualTo(0.05);
    }

    @ParameterizedTest
    @CsvSource({
        "GEX_RMA_MAPPED, maybe, yes or no",
        "GEX_USE_SHM, always, 'yes, only, no'",
        "GEX_MAX_SEGMENT_SIZE, -1, 64m",
        "GEX_MAX_SEGMENT_SIZE, '1,5g', 1.5GiB",
        "GEX_MAX_SEGMENT_SIZE, 99999999999t, a size",
        "GASNET_MAX_SEGSIZE, 0.5/X, /H for each host",
        "GASNET_MAX_SEGSIZE, /H, a fraction of memory",
        "GEX_QUEUE_SIZE, 1g, 16777216",
        "GEX_NEIGHBOURHOOD_SIZE, 1.5, a whole number",
        "GEX_PEER_TIMEOUT, 3 weeks, 30s",
        "GEX_UDP_LOSS, 5, below 1"
    })
    void aBadValueNamesItsSettingAndWhatIsAllowed(String variable, String text, String allowed) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> fromVariables(Map.of(variable, text)))
                .withMessageContainingAll(variable, "'" + text + "'", allowed);
    }

    @Test
    void anUnknownNameWarnsAndSuggestsTheNearest() {
        Properties properties = new Properties();
        properties.setProperty("gex.condit", "udp");
        Map<String, String> variables = Map.of("GEX_NEIGHBORHOOD_SIZE", "2", "GEX_RUN_RANK", "0", "GEX_VERBOSE", "no");
        assertThat(new Settings(Map.of(), properties, variables).warnings())
                .containsExactly(
                        "GEX_NEIGHBORHOOD_SIZE is not a setting of Gex; the nearest is GEX_NEIGHBOURHOOD_SIZE",
                        "gex.condit is not a setting of Gex; the nearest is gex.conduit");
    }

    @Test
    void theBuilderRefusesAtOnceAndTakesAnySpellingOfAName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Gex.builder().set("rma.maped", "no"))
                .withMessageContaining("rma.mapped");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Gex.builder().set("rma.mapped", "2"))
                .withMessageContaining("yes or no");
        assertThat(List.of("use.shm", "GEX_USE_SHM", "gex.use-shm"))
                .allMatch(name -> Settings.named(name) == Setting.USE_SHM);
    }

    @Test
    void everyDefaultIsAnAllowedValue() {
        assertThat(Setting.all()).isNotEmpty().allSatisfy(setting -> assertThat(
                        (Object) fromVariables(Map.of()).get(setting))
                .isNotNull());
    }
}
