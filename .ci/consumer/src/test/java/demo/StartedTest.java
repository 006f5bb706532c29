package demo;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class StartedTest {
    @Test
    void aTestCanStartProcesses() {
        assertEquals(3, Started.sumOfTwoProcesses());
    }
}
