package io.nvmeof.target.app.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.target.app.cli.shared.Subcommand;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PipedReader;
import java.io.PipedWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.ExitCode;

/**
 * Runs the usual commands once, so that the build can put the classes that they need in the JDK's ahead-of-time cache.
 * It leaves its images in the working folder, and listens only at free places on loopback.
 */
final class Rehearsal {
    private static final String CONFIGURATION = """
        version: 1
        ports: [tcp://auto]
        subsystems:
          - nqn: nqn.2026-01.io.example:rehearsal
            namespaces: [{path: configured.img, size: 1M}]
        """;

    private Rehearsal() {}

    public static void main(String[] arguments) {
        Main.prepareProcess();
        try {
            for (Thread preloader : Preloader.start("serve")) {
                preloader.join();
            }
            runCommands();
        } catch (IOException | InterruptedException | RuntimeException failure) {
            System.err.println(Subcommand.describe(failure));
            System.err.close();
            // A target's shutdown hook would turn the status into success.
            Runtime.getRuntime().halt(ExitCode.SOFTWARE);
        }
        System.exit(ExitCode.OK);
    }

    private static void runCommands() throws IOException {
        Files.writeString(Path.of("target.yaml"), CONFIGURATION);
        // An image that exists is examined, unlike a new one.
        Files.write(Path.of("configured.img"), new byte[1 << 20]);
        serve("--config target.yaml");
        JsonNode target = new JsonMapper()
                .readTree(
                        serve("disk.img --size 1M --listen rdma://auto --listen tcp://auto --api 127.0.0.1:0 --json"));

        for (String request : List.of("namespace list", "config show", "fault add hold --json", "fault clear")) {
            run("ctl --api " + target.path("api").asText() + " " + request);
        }
        for (JsonNode endpoint : target.path("endpoints")) {
            run("discover " + endpoint.asText());
            run("identify " + endpoint.asText());
        }
    }

    /** Starts a target that runs until the process ends, and returns the first line that it prints. */
    private static String serve(String options) throws IOException {
        PipedReader output = new PipedReader();
        PrintWriter out = new PrintWriter(new PipedWriter(output));
        Thread.ofPlatform().start(() -> {
            try (out) {
                execute("serve " + options, out);
            }
        });
        String line = new BufferedReader(output).readLine();
        if (line == null) {
            throw new IOException("this did not start: nvmeof serve " + options);
        }
        return line;
    }

    private static void run(String line) throws IOException {
        if (execute(line, new PrintWriter(Writer.nullWriter())) != 0) {
            throw new IOException("this failed: nvmeof " + line);
        }
    }

    private static int execute(String line, PrintWriter out) {
        String[] arguments = line.split(" ", -1);
        return Main.commandLine(arguments).setOut(out).execute(arguments);
    }
}
