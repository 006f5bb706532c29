package dev.gex.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.launch.LauncherCommands.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PmixLayoutTest {
    private static final Map<String, Number> FACTS = Map.ofEntries(
            Map.entry("sizeof(pmix_proc_t)", Pmix.PROC_BYTES),
            Map.entry("offsetof(pmix_proc_t, rank)", Pmix.PROC_RANK),
            Map.entry("sizeof(pmix_value_t)", Pmix.VALUE_BYTES),
            Map.entry("offsetof(pmix_value_t, data.bo.bytes)", Pmix.VALUE_DATA),
            Map.entry("offsetof(pmix_value_t, data.bo.size)", Pmix.VALUE_DATA_SIZE),
            Map.entry("sizeof(pmix_info_t)", Pmix.INFO_BYTES),
            Map.entry("offsetof(pmix_info_t, value)", Pmix.INFO_VALUE),
            Map.entry("PMIX_BOOL", Pmix.BOOL),
            Map.entry("PMIX_UINT32", Pmix.UINT32),
            Map.entry("PMIX_BYTE_OBJECT", Pmix.BYTE_OBJECT),
            Map.entry("PMIX_GLOBAL", Pmix.GLOBAL),
            Map.entry("PMIX_RANK_WILDCARD", Pmix.RANK_WILDCARD));

    @Test
    void offsetsAndConstantsMatchTheInstalledHeader(@TempDir Path folder) throws Exception {
        Outcome flags = LauncherCommands.run(List.of("pkg-config", "--cflags", "pmix"));
        LauncherCommands.require(flags.status() == 0, "libpmix-dev is not installed");
        StringBuilder source = new StringBuilder("#include <stddef.h>\n#include <pmix.h>\n");
        FACTS.forEach((c, java) -> source.append("_Static_assert((int) (%s) == %s, \"%s\");\n".formatted(c, java, c)));
        Path file = Files.writeString(folder.resolve("layout.c"), source);
        List<String> gcc = new ArrayList<>(List.of("gcc", "-fsyntax-only", file.toString()));
        gcc.addAll(List.of(flags.output().strip().split(" +")));
        Outcome outcome = LauncherCommands.run(gcc);
        assertThat(outcome.status()).as(outcome.output()).isZero();
    }
}
