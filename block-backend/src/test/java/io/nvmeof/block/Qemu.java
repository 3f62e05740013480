package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** QEMU's tools, at work in one folder. They are the judge of every qcow2 image. */
public final class Qemu {
    /** What `qemu-img check` exits with if it has found leaked clusters and nothing worse. */
    public static final int ONLY_LEAKS = 3;

    public record Result(int status, String output) {}

    private final Path folder;

    /** Skips the test if they are not installed. */
    public Qemu(Path folder) {
        this.folder = folder;
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(place -> Files.isExecutable(Path.of(place, "qemu-img"))),
                "qemu-img is not installed");
    }

    /** The arguments are separated by spaces. It must succeed. */
    public String img(String arguments) throws IOException {
        return succeed(tryImg(arguments));
    }

    public Result tryImg(String arguments) throws IOException {
        return run(List.of(("qemu-img " + arguments).split(" ")));
    }

    public void io(String image, String... commands) throws IOException {
        List<String> line = new ArrayList<>(List.of("qemu-io", "-f", "qcow2", "-t", "unsafe", "-d", "unmap", image));
        Stream.of(commands).forEach(command -> line.addAll(List.of("-c", command)));
        succeed(run(line));
    }

    /** The image must be flawless, and hold this disk. */
    public void agrees(String image, byte[] disk) throws IOException {
        img("check -f qcow2 " + image);
        Files.write(folder.resolve("expected.raw"), disk);
        assertThat(img("compare -f qcow2 -F raw " + image + " expected.raw")).isEqualTo("Images are identical.\n");
    }

    /** Has the image open when it returns, and until the process's input is closed. */
    public Process hold(String... arguments) throws IOException {
        List<String> line = new ArrayList<>(List.of("qemu-io"));
        line.addAll(List.of(arguments));
        Process process = new ProcessBuilder(line).directory(folder.toFile()).start();
        assertThat(process.getInputStream().read()).as("its prompt").isEqualTo('q');
        return process;
    }

    private Result run(List<String> line) throws IOException {
        Process process = new ProcessBuilder(line)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = process.inputReader().readAllAsString();
        return new Result(process.onExit().join().exitValue(), output);
    }

    private static String succeed(Result result) {
        assertThat(result.status()).as(result.output()).isZero();
        return result.output();
    }
}
