"""Common fears of children, each under its English and Chinese names."""

_GROUPS = """
spider tarantula cobweb arachnid 蜘蛛 蛛网 🕷 🕸
snake serpent cobra python viper rattlesnake 蛇 蟒 🐍
wolf werewolf 狼 🐺
dog puppy pup doggy doggie hound bulldog sheepdog 狗 犬 🐕 🐶
cat kitten kitty 猫 貓 🐈 🐱
mouse rat 鼠 耗子 🐭 🐀
bear 熊 🐻
tiger 虎 🐯
lion lioness 狮 獅 🦁
shark 鲨 鯊 🦈
crocodile alligator 鳄 鱷 🐊
bat 蝙蝠 🦇
bee wasp hornet bumblebee honeybee beehive 蜜蜂 马蜂 黄蜂 🐝
bug insect 虫 蟲 🐛
cockroach roach 蟑螂
worm earthworm 蚯蚓
frog toad 青蛙 蛤蟆 蟾蜍
dinosaur dino tyrannosaurus 恐龙 恐龍 霸王龙 🦖
dragon 龙 龍 🐉
monster ogre bogeyman boogeyman 怪物 怪兽 怪獸 妖怪 👹
ghost phantom spectre specter spook haunted 鬼 幽灵 幽靈 👻
witch 女巫 巫婆
vampire 吸血鬼 🧛
zombie 僵尸 殭屍 丧尸 🧟
skeleton skull 骷髅 骷髏 💀
alien 外星人 👽
pirate 海盗 海盜
clown 小丑 🤡
thief burglar robber 小偷 强盗 強盜 贼
stranger 陌生人
dark darkness 黑暗 漆黑 天黑 黑夜 黑漆漆 黑乎乎 黑洞洞
shadow 影子 阴影 陰影 黑影
thunder thunderstorm 雷
lightning 闪电 閃電 ⚡
storm snowstorm rainstorm thunderstorm hurricane typhoon tornado 风暴 風暴 暴风 暴雨 台风 龙卷风
fire flame wildfire bonfire campfire 火灾 火災 大火 着火 起火 火焰 篝火 🔥
firework firecracker 烟花 煙花 烟火 鞭炮 爆竹
earthquake 地震
volcano 火山
flood 洪水
drown 溺水 淹死
blood bleed 血
doctor 医生 醫生 大夫
dentist 牙医 牙醫
hospital 医院 醫院
injection syringe needle 打针 打針 针头 注射
death die dead 死 去世
divorce 离婚 離婚
nightmare 噩梦 噩夢 恶梦
"""
NAMES = [line.split() for line in _GROUPS.strip().splitlines()]
# A single character that, as a whole fear, means one of the above: 怕黑.
SHORT = {"黑": "dark", "火": "fire", "蜂": "bee"}
# Words that give a fear away only if it has no others.
VAGUE = """
go get see hear make come feel look say thing anything something someone people sound all very
really lot much too not up down out big little small large huge tall long old new bad loud sudden
scary deep high black white red green blue yellow brown grey captain king queen mr mrs miss
uncle aunt noise cry scream start whenever also now still actually longer anymore night day
sometimes always often daughter son child
"""
VAGUE_CHINESE = frozenset(
    """声音 响声 噪音 叫声 东西 时候 样子 地方 事情 感觉 有点 人 声 事 时
    孩子 宝宝 女儿 儿子""".split()  # noqa: SIM905
)
SINGULARS = {
    "wolves": "wolf",
    "werewolves": "werewolf",
    "thieves": "thief",
    "knives": "knife",
    "elves": "elf",
    "dwarves": "dwarf",
    "leaves": "leaf",
    "calves": "calf",
    "hooves": "hoof",
    "mice": "mouse",
    "lice": "louse",
    "geese": "goose",
    "oxen": "ox",
    "men": "man",
    "women": "woman",
    "policemen": "policeman",
    "snowmen": "snowman",
    "bogeymen": "bogeyman",
    "octopi": "octopus",
    "octopuses": "octopus",
    "cacti": "cactus",
    "buses": "bus",
}
