package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.nvmeof.target.capture.CaptureFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SimCommandTest {
    @TempDir
    Path folder;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();
    private String scenario;

    @BeforeEach
    void writeScenario() throws IOException {
        scenario = Files.writeString(folder.resolve("pair.yaml"), """
            duration: 1ms
            hosts: [h]
            targets: [t]
            links: [h -- t]
            workloads: {reads: {host: h, target: t}}
            variants: {fast: , slow: {link: {rate: 10G}}}
            """).toString();
    }

    @Test
    void printsTheVariantsSideBySideAndWritesBothFiles() throws IOException {
        Path results = folder.resolve("new/results");
        assertThat(run("sim", scenario, "--seed", "5", "--out", results.toString()))
                .isZero();
        assertThat(out.toString()).containsPattern("fast +slow\n").containsPattern("Gb/s +9\\d\\.\\d +9\\.\\d+\n");
        JsonNode json =
                new ObjectMapper().readTree(results.resolve("results.json").toFile());
        assertThat(json.get("version").asInt()).isOne();
        assertThat(json.get("seed").asInt()).isEqualTo(5);
        assertThat(json.at("/variants/1/workloads/0/latency_us/p99").asDouble()).isBetween(400.0, 450.0);
        assertThat(results.resolve("report.html"))
                .content(StandardCharsets.UTF_8)
                .contains("Throughput of reads");
    }

    @Test
    void aSweepFromTheCommandLineGivesARowOfCsvForEachRun() throws IOException {
        Files.writeString(
                Path.of(scenario),
                Files.readString(Path.of(scenario)).replace("slow:", "'=slow, \"old\"':") + "sweep: {seed: 1..9}\n");
        assertThat(run(
                        "sim",
                        scenario,
                        "--sweep",
                        "workload.depth=1,2",
                        "--seed",
                        "5",
                        "--jobs",
                        "2",
                        "--out",
                        folder.toString()))
                .isZero();

        List<String> rows = Files.readAllLines(folder.resolve("results.csv"));
        assertThat(rows).hasSize(5);
        assertThat(rows.get(0))
                .startsWith("variant,workload.depth,seed,workload,settled,gbps,iops,")
                .contains(",latency_us_p99,", ",fabric_pauses,");
        assertThat(rows.get(2)).matches("fast,2,5,reads,true,9\\d\\.\\d+,.*");
        assertThat(rows.get(3)).startsWith("\"'=slow, \"\"old\"\"\",1,5,reads,");
        assertThat(Files.readAllLines(folder.resolve("series.csv"))).hasSize(1 + 4 * 2 * 100);
        assertThat(Files.readAllLines(folder.resolve("links.csv"))).hasSize(1 + 4 * 2);
    }

    @Test
    void aCaptureOfASweepIsRefusedBeforeItsFileIsMade() {
        Path file = folder.resolve("sim.pcapng");
        assertThat(run("sim", scenario, "--sweep", "seed=1..2", "--capture", file.toString()))
                .isOne();
        assertThat(err.toString()).contains("a capture holds one run of each variant");
        assertThat(file).doesNotExist();
    }

    @Test
    void aCaptureHasEveryVariantInVirtualTimeAndChangesNoResult() throws IOException {
        Path file = folder.resolve("sim.pcapng");
        String[] capturing = {
            "sim", scenario, "--out", folder + "/b", "--capture", file.toString(), "--capture-limit=1M"
        };
        assertThat(run("sim", scenario, "--out", folder + "/a")).isZero();
        assertThat(run(capturing)).isZero();

        assertThat(folder.resolve("b/results.json")).hasSameBinaryContentAs(folder.resolve("a/results.json"));
        assertThat(Files.size(file)).isBetween(900_000L, 1L << 20);
        assertThat(err.toString()).contains("only the start of fast; slow");
        CaptureFile capture = CaptureFile.read(file);
        assertThat(capture.interfaces()).containsExactly("fast/t", "slow/t");
        assertThat(capture.packets())
                .allMatch(packet -> packet.timeNs() < 1_000_000_000)
                .filteredOn(packet -> !packet.comments().isEmpty())
                .extracting(CaptureFile.Packet::interfaceId)
                .containsExactly(0, 1);
    }

    @Test
    void aFileInPlaceOfTheFolderIsRefusedBeforeTheRun() {
        assertThat(run("sim", scenario, "--out", scenario)).isOne();
        assertThat(err.toString().lines()).singleElement().asString().contains("cannot make the folder");
    }

    @Test
    void aMistakeInAProfileStopsServeBeforeItCreatesAnything() throws IOException {
        Path profile = Files.writeString(folder.resolve("line.yaml"), "rate: 1G\ndealy: 1ms\n");
        Path image = folder.resolve("disk.img");
        assertThat(run("serve", image.toString(), "--size", "1M", "--fabric", profile.toString()))
                .isOne();
        assertThat(err.toString()).contains("line.yaml:2: unknown key 'dealy'; did you mean 'delay'?");
        assertThat(image).doesNotExist();
    }

    private int run(String... arguments) {
        return Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
    }
}
