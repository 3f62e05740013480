/** JMH benchmarks from the codecs up to whole commands, and the bare UDP exchange that bounds them. Internal. */
@NullMarked
package io.nvmeof.benchmarks;

import org.jspecify.annotations.NullMarked;
