package io.nvmeof.target.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
final class ErrorOutputTest {
    @Test
    void whatAFullPipeCannotTakeIsCountedAndTheLastLineSurvives() throws IOException {
        Pipe pipe = Pipe.open();
        String filler = "x".repeat(999);
        int count = 3 * ErrorOutput.MAX_WAITING_BYTES / filler.length();
        try (Pipe.SinkChannel sink = pipe.sink();
                BufferedReader reader = new BufferedReader(Channels.newReader(pipe.source(), UTF_8))) {
            PrintStream log = new PrintStream(ErrorOutput.to(Channels.newOutputStream(sink)), false, UTF_8);
            for (int i = 0; i < count; i++) {
                log.println(filler);
            }
            log.println("last");

            long kept = 0;
            long dropped = 0;
            for (String line = reader.readLine(); !line.equals("last"); line = reader.readLine()) {
                if (line.equals(filler)) {
                    kept++;
                } else {
                    assertThat(line).matches("nvmeof: dropped \\d+ log lines, .*");
                    dropped += Long.parseLong(line.replaceAll("\\D", ""));
                }
            }
            assertThat(dropped).isPositive().isEqualTo(count - kept);
        }
    }
}
