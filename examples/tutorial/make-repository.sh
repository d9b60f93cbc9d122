#!/bin/sh
# Makes the tutorial's repository: a module with three bugs, and a commit that fixes and tests each.
set -eu
mkdir "${1:?Name a new folder.}"
cd "$1"
git init --quiet --initial-branch main

commit() {
  git add .
  git -c user.name=shop -c user.email=shop@example.com -c commit.gpgSign=false commit --quiet "$@"
}

# fix TEST SED-SCRIPT ASSERTION SUBJECT BODY
fix() {
  sed -i "$2" shop.py
  printf '\n    def test_%s(self):\n        self.assertEqual(%s)\n' "$1" "$3" >>test_shop.py
  commit --message "$4" --message "$5"
}

echo __pycache__/ >.gitignore
cat >shop.py <<'END'
"""Amounts are in cents."""


def shipping(total):
    return 0 if total > 5000 else 490


def discounted(total, voucher):
    return total - voucher


def label(cents):
    return f"${cents // 100}.{cents % 100}"
END
cat >test_shop.py <<'END'
import unittest

import shop


class ShopTest(unittest.TestCase):
    def test_usual_order(self):
        self.assertEqual((shop.shipping(4999), shop.discounted(900, 200), shop.label(1250)), (490, 700, "$12.50"))
END
commit --message "Add the shop"

fix shipping 's/total > 5000/total >= 5000/' 'shop.shipping(5000), 0' \
  'Ship an order of exactly $50 for free' 'shop.shipping(5000) is 490, and should be 0.'
fix voucher 's/total - voucher/max(total - voucher, 0)/' 'shop.discounted(300, 500), 0' \
  'Never let a voucher make a total negative' 'shop.discounted(300, 500) is -200, and should be 0.'
fix label 's/% 100}/% 100:02}/' 'shop.label(1205), "$12.05"' \
  'Show two digits of cents on a label' 'shop.label(1205) is $12.5, and should be $12.05.'
