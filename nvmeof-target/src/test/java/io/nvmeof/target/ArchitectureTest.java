package io.nvmeof.target;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Who may use whom. Packages are named without {@code io.nvmeof}; only those that wire the rest together are free. */
class ArchitectureTest {
    private static final String ROOT = "io.nvmeof.";
    private static final Set<String> FREE = Set.of("target.runtime", "target.scenario", "target.cli");
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.nvmeof");

    private static final String RULES = """
        block: block.api block.content block.device block.identity block.store block.system
        block.api:
        block.device: block.api block.store block.system
        block.store: block.api block.system
        block.content: block.system
        block.identity: block.api block.system
        block.system: block.api
        rdma: netty
        rdma.loop: netty
        rdma.wire: rdma
        rdma.congestion:
        rdma.verbs: rdma rdma.loop
        rdma.link: rdma rdma.wire
        rdma.engine: rdma rdma.congestion rdma.link rdma.loop rdma.verbs rdma.wire
        rdma.cm: rdma rdma.loop rdma.verbs rdma.wire
        rdma.fabric: rdma rdma.link rdma.loop rdma.wire
        rdma.link.local: rdma rdma.link
        rdma.link.simulated: rdma rdma.link rdma.link.codec rdma.loop rdma.wire
        rdma.link.tap: rdma rdma.link rdma.loop
        rdma.link.codec: rdma rdma.link rdma.wire
        rdma.link.socket: netty rdma.loop
        rdma.link.udp: rdma rdma.link rdma.link.codec rdma.link.socket rdma.loop rdma.wire
        rdma.link.raw: rdma rdma.link rdma.link.codec rdma.link.socket rdma.loop rdma.wire
        target.spec: rdma
        target.core: block.api rdma rdma.loop target.spec
        target.control: block.api block.system rdma.loop target.core target.spec
        target.auth: rdma.loop
        target.fault: netty rdma.link target.config.document target.spec
        target.fault.inject: block.api rdma rdma.link rdma.link.tap rdma.loop rdma.wire target.config.document \
            target.control target.core target.fault target.spec target.transport.rdma
        target.command: block.api rdma.loop target.auth target.control target.core target.fault.inject target.spec
        target.transport.rdma: rdma rdma.cm rdma.loop rdma.verbs target.core target.spec
        target.transport.pdu: netty target.spec
        target.transport.tcp: netty rdma.loop target.core target.spec target.transport.pdu
        target.host: netty rdma rdma.cm rdma.engine rdma.link rdma.link.raw rdma.link.udp rdma.loop rdma.verbs \
            target.auth target.spec target.transport.pdu
        target.host.perf: rdma.loop target.host target.spec
        target.config.document: target.spec
        target.config: block block.api block.identity block.system netty rdma.link rdma.link.udp target.auth target.config.document target.control \
            target.core target.fault target.fault.inject target.spec
        target.capture:
        target.capture.writer: block block.identity rdma rdma.cm rdma.link rdma.link.tap rdma.loop rdma.wire target.capture \
            target.config target.config.document target.control target.core target.spec
        target.scenario.report: rdma.fabric target.spec
        target.management: target.capture target.capture.writer \
            block.api block.identity block.system netty rdma rdma.loop target.config target.config.document target.control \
            target.core target.fault target.runtime target.spec target.transport.rdma
        target.embed: block rdma.cm rdma.link.udp target.capture target.config target.core target.fault target.host \
            target.management target.runtime target.spec
        target.junit: target.config.document target.embed target.fault target.host target.spec
        """;

    @Test
    void everyPackageUsesOnlyWhatItMay() {
        Map<String, List<String>> allowed = new HashMap<>();
        for (String rule : RULES.lines().toList()) {
            List<String> words = Pattern.compile("[: ]+").splitAsStream(rule).toList();
            allowed.put(words.getFirst(), words);
        }
        Set<String> breaches = new TreeSet<>();
        Set<String> seen = new TreeSet<>();
        for (JavaClass user : CLASSES) {
            String from = nameOf(user);
            seen.add(from);
            for (Dependency dependency : user.getDirectDependenciesFromSelf()) {
                String to = nameOf(dependency.getTargetClass());
                boolean free = !allowed.containsKey(from) && FREE.stream().anyMatch(from::startsWith);
                if (!free
                        && !to.isEmpty()
                        && !allowed.getOrDefault(from, List.of()).contains(to)) {
                    breaches.add(from + " uses " + to);
                }
            }
        }
        assertThat(breaches).isEmpty();
        assertThat(seen).containsAll(allowed.keySet());
    }

    /** Empty for the JDK and the libraries that anything may use. */
    private static String nameOf(JavaClass type) {
        String name = type.getBaseComponentType().getPackageName();
        if (name.startsWith("io.netty")) {
            return "netty";
        }
        return name.startsWith(ROOT) ? name.substring(ROOT.length()) : "";
    }
}
