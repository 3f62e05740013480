package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class StackMapsTest {
    @Test
    void everyClassOfPicocliBecomesRecentAndPassesTheVerifier(@TempDir Path folder) throws Exception {
        Path jar = Path.of(CommandLine.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Path copy = folder.resolve("copy.jar");

        StackMaps.copy(jar, copy);

        try (ZipFile before = new ZipFile(jar.toFile());
                ZipFile after = new ZipFile(copy.toFile())) {
            for (ZipEntry entry : Collections.list(before.entries())) {
                byte[] bytes =
                        after.getInputStream(after.getEntry(entry.getName())).readAllBytes();
                if (entry.getName().endsWith(".class")) {
                    ClassModel model = ClassFile.of().parse(bytes);
                    assertThat(model.majorVersion()).isGreaterThanOrEqualTo(ClassFile.JAVA_6_VERSION);
                    assertThat(ClassFile.of().verify(model)).as(entry.getName()).isEmpty();
                } else {
                    assertThat(bytes).isEqualTo(before.getInputStream(entry).readAllBytes());
                }
            }
        }
    }
}
