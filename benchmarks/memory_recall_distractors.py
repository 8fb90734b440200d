"""Generated memories about the same sides of life as the facts, which answer no question."""

import random
import re

_ENGLISH = {
    "who": "Sarah,James,Olivia,Noah,Emma,Liam,Grace,Oscar,Maya,Ethan,Zoe,Felix,Nina,Hugo,Clara,"
    "Ravi,Tessa,Owen,Lena,Victor",
    "tie": "colleague,neighbour,friend,client,old classmate",
    "city": "Berlin,Madrid,Leeds,Oslo,Toronto,Dublin,Kyoto,Vienna,Chicago,Glasgow,Prague,Seoul",
    "food": "ramen,tacos,risotto,dumplings,curry,oysters,pancakes,falafel,sushi,cheesecake",
    "thing": "desk lamp,rain jacket,blender,suitcase,keyboard,yoga mat,kettle,backpack,drill,"
    "monitor,umbrella,watch,air fryer,rug",
    "hobby": "tennis,painting,gardening,climbing,birdwatching,salsa,rowing,karaoke,surfing,poker",
    "job": "nurse,teacher,designer,pilot,chef,data analyst,plumber,journalist,pharmacist",
    "topic": "the budget,hiring,the website redesign,supplier contracts,the audit,onboarding,"
    "the product launch,data migration",
    "subject": "Roman history,black holes,inflation,urban planning,jazz,nutrition,volcanoes,robots",
    "spot": "hall cupboard,attic,desk drawer,basement,guest room,office locker",
    "ill": "a cold,flu,a sprained ankle,food poisoning,a sore throat,a fever",
    "month": "January,February,March,April,June,July,August,September,October,November,December",
    "day": "Monday,Tuesday,Wednesday,Thursday,Friday,Saturday,Sunday",
}
_ENGLISH_FORMS = (
    "My {tie} {who} works as a {job} in {city}",
    "{who}'s birthday is on {n} {month}",
    "My {tie} {who} loves {food} and {hobby}",
    "I bought a {thing} for £{amount} in {month}",
    "I visited {city} with {who} in {month} {year}",
    "I have a meeting with {who} about {topic} on {day}",
    "I had great {food} at a small place in {city}",
    "The old {thing} is in the {spot}",
    "I tried {hobby} with {who} in {year}",
    "{who} recommended a book about {subject}",
    "I watched a documentary on {subject} in {month}",
    "The deadline for {topic} is {n} {month}",
    "{who} had {ill} in {month}",
    "I paid £{amount} for a hotel in {city}",
    "I lent my {thing} to {who}",
    "{who}'s phone number is 07700 900{amount}",
    "I want to learn more about {subject} before {month}",
    "The warranty on my {thing} runs until {month} {year}",
)
_CHINESE = {
    "who": "王磊,李静,张敏,刘洋,陈晨,杨帆,赵婷,黄伟,吴倩,徐涛,孙悦,马超,朱琳,胡军,"
    "郭佳,何平,林峰,罗丹",
    "tie": "同事,邻居,朋友,客户,高中同学",
    "city": "成都,西安,厦门,南京,青岛,重庆,苏州,昆明,哈尔滨,深圳,天津,曼谷",
    "food": "火锅,烤鸭,小龙虾,螺蛳粉,生煎,烧烤,酸菜鱼,肠粉,蛋挞,羊肉泡馍",
    "thing": "台灯,羽绒服,电饭煲,行李箱,耳机,加湿器,充电宝,书架,吹风机,平板,保温杯,扫地机器人",
    "hobby": "乒乓球,露营,瑜伽,剧本杀,滑板,摄影,街舞,麻将,爬山,烘焙",
    "job": "律师,程序员,公务员,销售,护士,设计师,厨师,导游,老师",
    "topic": "季度预算,招聘计划,系统升级,供应商报价,年度审计,新品发布,客户回访,培训方案",
    "subject": "明朝历史,人工智能,心理学,宏观经济,古建筑,航天,中医,海洋生物",
    "spot": "储物间,书房抽屉,鞋柜上面,客房,办公室,电视柜里",
    "ill": "感冒,发烧,肠胃炎,崴了脚,咳嗽,落枕",
    "month": ",".join(f"{month}月" for month in range(1, 13)),
    "day": "周一,周二,周三,周四,周五,周六,周日",
}
_CHINESE_FORMS = (
    "我的{tie}{who}在{city}做{job}",
    "{who}的生日是{month}{n}日",
    "{tie}{who}喜欢吃{food}，也喜欢{hobby}",
    "我{month}花{amount}元买了{thing}",
    "{year}年{month}我和{who}去了{city}",
    "{day}要和{who}开会讨论{topic}",
    "我在{city}吃过一家很好吃的{food}",
    "旧的{thing}放在{spot}",
    "{year}年我跟{who}体验过{hobby}",
    "{who}推荐了一本关于{subject}的书",
    "我{month}看了一部讲{subject}的纪录片",
    "{topic}的截止日期是{month}{n}日",
    "{who}{month}{ill}，请了几天假",
    "我在{city}住酒店花了{amount}元",
    "我把{thing}借给了{who}",
    "{who}的手机号是13800138{amount}",
    "我想在{month}之前多了解{subject}",
    "我的{thing}保修到{year}年{month}",
)


def distractors(count: int) -> list[str]:
    """Half in each language, and always the same."""
    chance = random.Random(0)
    numbers = {"n": range(1, 29), "amount": range(100, 1000), "year": range(2015, 2027)}
    found: dict[str, None] = {}
    while len(found) < count:
        words, forms = (_CHINESE, _CHINESE_FORMS) if len(found) % 2 else (_ENGLISH, _ENGLISH_FORMS)
        form = chance.choice(forms)
        picks = {
            name: chance.choice(numbers.get(name) or words[name].split(","))
            for name in re.findall(r"{(\w+)}", form)
        }
        found[form.format(**picks)] = None
    return list(found)
