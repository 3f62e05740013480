package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class CompletionCommandTest {
    @Test
    void theScriptKnowsTheCommandsAndTheVerbsOfCtl() {
        StringWriter script = new StringWriter();
        int status = Main.commandLine().setOut(new PrintWriter(script)).execute("completion");

        assertThat(status).isZero();
        assertThat(script.toString()).contains("copy-out", "--block-size", "cut-power");
    }
}
