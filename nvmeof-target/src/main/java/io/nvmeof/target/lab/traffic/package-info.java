/** Traffic that is not storage: plain verbs between the hosts of a scenario. Internal. */
@NullMarked
package io.nvmeof.target.lab.traffic;

import org.jspecify.annotations.NullMarked;
