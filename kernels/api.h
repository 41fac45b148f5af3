/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Marks what the private library offers to the plugin, the tool and the tests. */
#pragma once

#define NB_API __attribute__((visibility("default")))
