package io.nvmeof.target;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds the code to the picture in docs/architecture.md. */
class ArchitectureTest {
    /** One line of the picture. Its number rises downwards. */
    private record Line(int number, String packages, String group, List<String> usedGroups) {
        boolean mayUse(Line other) {
            return group.equals(other.group) ? other.number > number : usedGroups.contains(other.group);
        }
    }

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.nvmeof");

    private final Map<String, Line> picture = new HashMap<>();

    @BeforeEach
    void readPicture() throws IOException {
        String text = Files.readString(Path.of("../docs/architecture.md")).split("```", -1)[1];
        List<String> heading = List.of();
        for (String row : text.lines().skip(1).filter(row -> !row.isBlank()).toList()) {
            List<String> words = List.of(row.strip().split("[ ,]+", -1));
            if (row.startsWith(" ")) {
                picture.put(words.getFirst(), new Line(picture.size(), words.getFirst(), heading.getFirst(), heading));
            } else {
                heading = words;
            }
        }
    }

    @Test
    void everyPackageHasALineAndEveryLineAPackage() {
        Set<Line> used = new HashSet<>();
        CLASSES.forEach(type -> used.add(lineOf(type)));
        assertThat(used).containsExactlyInAnyOrderElementsOf(picture.values());
    }

    @Test
    void everyPackageUsesOnlyWhatItMay() {
        Set<String> breaches = new TreeSet<>();
        for (JavaClass user : CLASSES) {
            for (Dependency dependency : user.getDirectDependenciesFromSelf()) {
                JavaClass used = dependency.getTargetClass().getBaseComponentType();
                boolean crosses = used.getPackageName().startsWith("io.nvmeof")
                        && !used.getPackageName().equals(user.getPackageName());
                if (crosses && !lineOf(user).mayUse(lineOf(used))) {
                    breaches.add(user.getPackageName() + " uses " + used.getName());
                }
            }
        }
        assertThat(breaches).isEmpty();
    }

    @Test
    void theEngineAndTheCommandsHaveNoSocket() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..rdma.engine..",
                        "..rdma.cm",
                        "..rdma.fabric..",
                        "..server.command..",
                        "..server.queue",
                        "..server.subsystem",
                        "..server.volume")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty..", "..link.udp", "..link.raw", "..link.socket", "..server.transport..")
                .check(CLASSES);
    }

    private Line lineOf(JavaClass type) {
        String name = type.getPackageName().replaceFirst("^io\\.nvmeof\\.(target\\.)?", "");
        Line line = picture.getOrDefault(name, picture.get(name.replaceFirst("\\.\\w+$", ".*")));
        assertThat(line).as("the line of %s", name).isNotNull();
        return line;
    }
}
