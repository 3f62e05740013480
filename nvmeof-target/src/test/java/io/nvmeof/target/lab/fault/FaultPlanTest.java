package io.nvmeof.target.lab.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.app.config.ProcessConfig;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.fault.FaultState;
import io.nvmeof.target.fault.Faults;
import io.nvmeof.target.server.ControlPlane;
import io.nvmeof.target.server.VirtualDisk;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.server.volume.Volume;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class FaultPlanTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final VirtualTime time = new VirtualTime();
    private final ControlPlane control = new ControlPlane(time.newLoop(), Limits.DEFAULT);
    private final Registry registry = control.registry();
    private final FaultPlan plan = new FaultPlan(control);

    @Test
    void aPowerLossThatHasEndedKeepsNoBlocks() {
        VirtualDisk disk = new VirtualDisk(time);
        Subsystem subsystem = registry.addSubsystem("nqn.2026-01.io.example:disks", "serial");
        subsystem.addNamespace(1, disk);
        Volume volume = subsystem.namespace(1).volume();
        Rule rule = (Rule) plan.add(FaultRule.of(FaultAction.POWER_LOSS).duration(SECOND));
        // One write before the end, and one that a reactor hands over just too late.
        for (int block = 0; block < 2; block++) {
            BlockIo write = new BlockIo().write(block, 1, Arena.ofAuto().allocate(VirtualDisk.BLOCK), 0, false);
            rule.cache().perform(volume, write, () -> {});
            time.runFor(SECOND.multipliedBy(2));
        }
        assertThat(disk.writtenBlocks()).hasSize(2);
        assertThat(plan.list()).containsExactly(rule);

        CompletableFuture<Integer> kept = rule.cache().discard(volume, () -> false);
        time.runFor(SECOND);
        assertThat(kept).isCompletedWithValue(0);
    }

    @Test
    void badBlocksAreHealedWhileEveryDiskThatTheyCoverHasHadThemWritten() {
        Subsystem subsystem = registry.addSubsystem("nqn.2026-01.io.example:disks", "serial");
        subsystem.addNamespace(1, new VirtualDisk(time));
        Volume volume = subsystem.namespace(1).volume();
        long last = volume.geometry().blockCount() - 1;
        Rule rule = (Rule) plan.add(FaultRule.of(FaultAction.BAD_BLOCKS).blocks(last - 1, last + 9));
        MemorySegment data = Arena.ofAuto().allocate(VirtualDisk.BLOCK);

        rule.badBlocks().heal(volume, new BlockIo().write(last, 1, data, 0, false));
        assertThat(rule.state()).isEqualTo(FaultState.ACTIVE);
        rule.badBlocks().heal(volume, new BlockIo().write(last - 1, 1, data, 0, false));
        assertThat(rule.state()).isEqualTo(FaultState.HEALED);
        assertThat(rule.isActive()).isFalse();

        // Another rule makes the plan choose anew which rules the reactors see.
        plan.add(FaultRule.of(FaultAction.HOLD));
        subsystem.addNamespace(2, new VirtualDisk(time));
        assertThat(rule.state()).isEqualTo(FaultState.ACTIVE);
        assertThat(plan.onMedia()).containsExactly(rule);
    }

    @Test
    void aConfigurationAndATargetHaveOneLimitWhichCountsEndedRules() {
        FaultRule rule = FaultRule.of(FaultAction.DROP_PACKET).duration(SECOND);
        TargetConfig config = TargetConfig.empty(ProcessConfig.DEFAULT);
        for (int i = 0; i < Faults.MAX_RULES; i++) {
            plan.add(rule);
        }
        time.runFor(SECOND.multipliedBy(2));
        TargetConfig full = config.withFaults(Collections.nCopies(Faults.MAX_RULES, rule));
        String message = "a target has at most 256 fault rules; remove some";
        assertThatThrownBy(() -> plan.add(rule)).hasMessage(message);
        assertThatThrownBy(() -> full.withFaults(Collections.nCopies(Faults.MAX_RULES + 1, rule)))
                .hasMessage(message);
    }
}
