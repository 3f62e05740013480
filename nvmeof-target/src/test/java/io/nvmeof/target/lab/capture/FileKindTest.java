package io.nvmeof.target.lab.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileKindTest {
    @TempDir
    Path folder;

    @Test
    void nothingButAnEarlierRecordingOfItsKindIsReplaced() throws IOException {
        byte[] capture = Pcapng.sectionHeader();
        Path earlier = Files.write(folder.resolve("earlier"), capture);
        Files.createFile(folder.resolve("served.nvmeof"));
        List<Path> precious = List.of(
                Files.write(folder.resolve("blank image"), new byte[4096]),
                Files.write(folder.resolve("image that holds a capture"), Arrays.copyOf(capture, 4096)),
                Files.write(folder.resolve("served"), capture),
                Files.write(folder.resolve("trace"), TraceFormat.signature()),
                Files.writeString(folder.resolve("short"), "x"),
                Files.createSymbolicLink(folder.resolve("link"), earlier));

        for (Path file : precious) {
            byte[] before = Files.readAllBytes(file);
            assertThatThrownBy(() -> FileKind.CAPTURE.create(file)).hasMessageContaining("is no earlier capture");
            assertThat(file).hasBinaryContent(before);
        }
        FileKind.CAPTURE.create(earlier).close();
        assertThat(earlier).isEmptyFile();
        FileKind.TRACE.create(earlier).close();
    }

    @ParameterizedTest
    @CsvSource({"missing/a, its folder does not exist", "., is no earlier trace", "a.img.nvmeof, beside an image"})
    void aBadPlaceIsNamed(String name, String cause) {
        Path file = folder.resolve(name);
        assertThatThrownBy(() -> FileKind.TRACE.create(file)).hasMessageContainingAll(file.toString(), cause);
        assertThat(folder).isEmptyDirectory();
    }
}
