package example.tcp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gex.Gex;
import dev.gex.contract.ConduitContract;
import dev.gex.plugin.ConduitPlugin;
import org.junit.jupiter.api.Test;

class TcpTest extends ConduitContract {
    @Override
    protected ConduitPlugin plugin() {
        return new TcpPlugin();
    }

    @Test
    void itRunsOnTheModulePath() {
        assertEquals("example.tcp", TcpPlugin.class.getModule().getName());
        assertEquals("dev.gex", Gex.class.getModule().getName());
    }

    @Test
    void itsSettingIsABuilderOption() {
        Gex.Builder builder = Gex.builder().conduit("tcp").set("use.shm", "no").set("tcp.buffer.frames", "0");
        assertTrue(assertThrows(IllegalArgumentException.class, () -> builder.run(2, client -> {}))
                .getMessage()
                .contains("GEX_TCP_BUFFER_FRAMES is '0'"));
    }
}
